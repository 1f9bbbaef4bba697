import type { Environment } from '#core/platform/environment.ts';
import { cleanOutput } from '#core/platform/process/output.ts';
import { describeEnding, type Invocation, launchProcess, runProcess } from '#core/platform/process/run.ts';
import type { Artifact, HumanBuiltinTool, HumanCommandTool, HumanTool } from '../declarations/model.ts';
import { parseOperand } from '../declarations/references.ts';
import { type ArtifactScope, checkFileTargets, resolveArgv, resolveInput } from '../project/scope.ts';
import { type CallOutput, failedCall } from './toolbox.ts';
import { bindBuiltin } from './tools/builtins.ts';
import { placeOf } from './tools/command.ts';
import { describeFor, type Offered, offeredTools, type ToolContext } from './tools/context.ts';
import { openWithSystem } from './tools/opener.ts';
import { bounded, TEXT_BYTES, textOutput, toolError, type ToolOutput } from './tools/output.ts';

const WEB_ADDRESS = /^https?:\/\//i;

export function humanTools(scope: ArtifactScope): Offered<HumanTool>[] {
  return offeredTools(scope, (artifact) => artifact.humanTools);
}

export function describeHumanTool({ owner, tool }: Offered<HumanTool>): string {
  if (tool.description !== undefined) return describeFor(owner, tool.description);
  const [target = '', heading] = tool.args.map((arg) => arg.replace('{artifactPath}', owner.name).replace(/[{}]/g, ''));
  const descriptions = {
    read: `Read ${target}`,
    list: `List ${target === '.' ? owner.name : target}`,
    section: `Read "${heading}" in ${target}`,
    help: `Show the help of ${tool.args.join(' ')}`,
    graph: 'Show the project’s graph',
    open: `Open ${target === '.' ? owner.name : target}`,
  };
  return tool.builtin ? descriptions[tool.builtin] : tool.description;
}

/** Runs a tool for a person, in their whole environment. A failed run is an output. */
export async function runHumanTool(
  context: ToolContext,
  offered: Offered<HumanTool>,
  env: Environment,
): Promise<CallOutput> {
  const { owner, tool } = offered;
  try {
    checkFileTargets(context.project, context.scope.values());
    return await (tool.builtin
      ? runBuiltin({ ...context, env }, owner, tool)
      : runCommand({ ...context, env }, owner, tool));
  } catch (error) {
    return failedCall(error);
  }
}

export function humanInvocation(context: ToolContext, owner: Artifact, tool: HumanCommandTool): Invocation {
  const args = resolveArgv(context.project, context.scope, tool.args, owner);
  return { ...placeOf(context, owner, tool), args, env: context.env };
}

async function runCommand(context: ToolContext, owner: Artifact, tool: HumanCommandTool): Promise<ToolOutput> {
  const invocation = humanInvocation(context, owner, tool);
  if (tool.kind === 'launch') {
    await launchProcess(invocation);
    return textOutput(`Started ${tool.command}.`);
  }
  const limits = { timeoutMs: tool.timeoutMs, signal: context.signal, captureBytes: TEXT_BYTES };
  const { ending, stdout, stderr, truncated } = await runProcess({ ...invocation, ...limits });
  const failed = ending.kind !== 'exited' || ending.exitCode !== 0;
  const texts = [
    bounded(cleanOutput(stdout), truncated.stdout),
    bounded(cleanOutput(stderr), truncated.stderr),
    failed ? describeEnding(ending) : '',
  ];
  return { content: texts.filter(Boolean).map((text) => ({ type: 'text', text })), ...(failed && { isError: true }) };
}

async function runBuiltin(
  context: ToolContext,
  owner: Artifact,
  { builtin, args }: HumanBuiltinTool,
): Promise<ToolOutput> {
  const [target = '', ...rest] = args;
  if (builtin === 'help' || builtin === 'graph') return bindBuiltin(context, owner, { builtin, args }).run({});
  const { from, path } = locate(context.scope, owner, target);
  if (builtin !== 'open') return bindBuiltin(context, from, { builtin, args: [path, ...rest] }).run({});
  await openWithSystem(
    WEB_ADDRESS.test(target) ? target : resolveInput(context.project, from, path).absolute,
    context.env,
  );
  return textOutput(`Opened ${path || from.name}.`);
}

/** The Artifact that a built-in's target starts from, and the path from there. */
export function locate(scope: ArtifactScope, owner: Artifact, target: string): { from: Artifact; path: string } {
  const operand = WEB_ADDRESS.test(target) ? undefined : parseOperand(target);
  if (!operand) return { from: owner, path: target };
  const from = operand.name === 'artifactPath' ? owner : scope.get(operand.name);
  if (!from) throw toolError(`The Artifact "${operand.name}" is outside this eval's scope.`);
  return { from, path: operand.path };
}
