import which from 'which';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { AgentTool, Artifact, HumanTool, Project } from '../declarations/model.ts';
import { projectToVerify } from '../fingerprint/read-project.ts';
import { type ArtifactScope, evalScope, resolveArgv, scopeOf } from '../project/scope.ts';
import { describeHumanTool, humanInvocation, humanTools, locate, runHumanTool } from './human-tools.ts';
import { scratchContext } from './scratch.ts';
import { type CallOutput, Toolbox } from './toolbox.ts';
import { placeOf } from './tools/command.ts';
import type { Offered, ToolContext } from './tools/context.ts';

type Audience = 'agent' | 'human';

export interface ToolCheckRequest {
  evalId?: string;
  artifactId?: string;
  audience?: Audience;
  /** Its offered name, or its declared one where that is unique. */
  tool?: string;
  execute?: boolean;
  args?: JsonObject;
}

interface CheckedTool {
  name: string;
  artifactId: string;
  audience: Audience;
  description: string;
  inputSchema?: JsonObject;
  ready: boolean;
  error?: string;
}

interface Candidate extends Omit<CheckedTool, 'ready' | 'error'> {
  /** Throws whatever would stop a call. */
  check: () => unknown;
  run: (args: JsonObject) => Promise<CallOutput>;
}

/** Says whether each tool could be called, without running any. With `execute`, it also calls the one tool named. */
export async function checkTools(
  workspace: Workspace,
  request: ToolCheckRequest,
): Promise<{ ok: boolean; tools: CheckedTool[]; result?: CallOutput }> {
  const project = await projectToVerify(workspace);
  const { scope, audience } = subjectOf(project, request);
  await using context = scratchContext(workspace, project, scope);
  const toolbox = new Toolbox(workspace.core, context);
  const all = [
    ...(audience === 'human' ? [] : agentCandidates(context, toolbox)),
    ...(audience === 'agent' ? [] : humanTools(scope).map((offered) => humanCandidate(workspace, context, offered))),
  ];
  const chosen = request.tool === undefined ? all : named(all, request.tool);
  const tools: CheckedTool[] = [];
  for (const { check, run: _run, ...tool } of chosen) {
    const error = await Promise.try(check).then(() => undefined, messageOf);
    tools.push({ ...tool, ready: error === undefined, error });
  }
  const ok = tools.every(({ ready }) => ready);
  if (!request.execute) return { ok, tools };

  const [only, another] = chosen;
  if (!only || another || request.tool === undefined)
    throw usage('--execute runs one tool. Give its full name with --tool.');
  if (only.audience === 'human' && request.args) throw usage('A Human tool takes no --args.');
  if (!ok) return { ok, tools };
  workspace.requireTrust('run its tools');
  const result = await only.run(request.args ?? {}).finally(() => toolbox.close());
  return { ok: !result.isError, tools, result };
}

function usage(message: string): SignalboxError {
  return new SignalboxError('usage', message);
}

function subjectOf(project: Project, request: ToolCheckRequest): { scope: ArtifactScope; audience?: Audience } {
  const { evalId, artifactId, audience } = request;
  if (request.args && !request.execute) throw usage('--args needs --execute.');
  if (evalId === undefined)
    return { scope: scopeOf(project, artifactId ? [artifactId] : project.artifacts.keys()), audience };
  if (artifactId ?? audience) throw usage('Name an eval, or give --artifact and --audience, but not both.');
  const evaluation = project.evals.get(evalId);
  if (!evaluation) throw usage(`There is no eval "${evalId}".${didYouMean(evalId, project.evals.keys())}`);
  if (evaluation.profile.kind === 'runtime') throw usage(`${evalId} is a runtime eval, which has no tools.`);
  return { scope: evalScope(project, evaluation), audience: evaluation.profile.kind };
}

function named(all: Candidate[], wanted: string): Candidate[] {
  const exact = all.filter(({ name }) => name === wanted);
  const found = exact.length > 0 ? exact : all.filter(({ name, artifactId }) => name === `${wanted}_${artifactId}`);
  if (found.length > 0) return found;
  throw usage(`There is no tool "${wanted}" here. The tools are: ${all.map(({ name }) => name).join(', ') || 'none'}.`);
}

function agentCandidates(context: ToolContext, toolbox: Toolbox): Candidate[] {
  const definitions = new Map(toolbox.definitions.map((definition) => [definition.name, definition]));
  return toolbox.offered.map((offered) => ({
    name: offered.name,
    description: '',
    ...definitions.get(offered.name),
    artifactId: offered.owner.name,
    audience: 'agent',
    async check() {
      await checkAgentTool(context, offered);
      await toolbox.pins([offered]);
    },
    async run(args) {
      await toolbox.recover();
      return toolbox.call(offered.name, args);
    },
  }));
}

async function checkAgentTool(context: ToolContext, { owner, tool }: Offered<AgentTool>): Promise<void> {
  if (tool.builtin) return tool.builtin === 'help' ? findProgram(context, owner, tool.args?.[0]) : undefined;
  const steps = Object.values((tool.session && owner.agentSessions[tool.session]) || {});
  for (const { command } of [tool, ...steps]) await findProgram(context, owner, command);
  for (const { args } of tool.protocol === 'json' ? [tool, ...steps] : steps)
    resolveArgv(context.project, context.scope, args);
}

function humanCandidate(workspace: Workspace, context: ToolContext, offered: Offered<HumanTool>): Candidate {
  const { name, owner, tool } = offered;
  return {
    name,
    description: describeHumanTool(offered),
    artifactId: owner.name,
    audience: 'human',
    check() {
      if (tool.builtin === 'help') return findProgram(context, owner, tool.args[0]);
      if (tool.builtin) return locate(context.scope, owner, tool.args[0] ?? '');
      humanInvocation(context, owner, tool);
      return findProgram(context, owner, tool.command);
    },
    run: () => runHumanTool(context, offered, workspace.core.env),
  };
}

async function findProgram(context: ToolContext, owner: Artifact, declared = ''): Promise<void> {
  const { command } = placeOf(context, owner, { command: declared });
  const { PATH, Path, PATHEXT } = context.env;
  if (await which(command, { path: PATH ?? Path, pathExt: PATHEXT, nothrow: true })) return;
  throw new SignalboxError(
    'no-program',
    `"${declared}" is not an executable program${/[/\\]/.test(declared) ? '' : ' on PATH'}.`,
  );
}
