import { join } from 'node:path';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { cleanOutput } from '#core/platform/process/output.ts';
import { type Invocation, type ProcessResult, runProcess } from '#core/platform/process/run.ts';
import type { AgentCommandTool, Artifact, SessionCommand } from '../../declarations/model.ts';
import { splitTemplate } from '../../declarations/references.ts';
import type { PrivateFolders } from '../../execution/private-folders.ts';
import { resolveArgv, resolveCommand, workingDirectory } from '../../project/scope.ts';
import { callFolders, type ToolContext } from './context.ts';
import { parseResponse } from './json-protocol.ts';
import { bounded, MIB, TEXT_BYTES, textOutput, toolError, type ToolOutput } from './output.ts';

/** Runs one call of a command tool. `sessionDir` is that of the session which it is bound to. */
export async function runCommandTool(
  context: ToolContext,
  owner: Artifact,
  tool: AgentCommandTool,
  args: JsonObject,
  sessionDir?: string,
): Promise<ToolOutput> {
  await using folders = callFolders(context);
  const env = { ...folders.env, ...(sessionDir && { ARTIFACTIZE_SESSION_DIR: sessionDir }) };
  const limits = { timeoutMs: tool.timeoutMs, signal: context.signal };
  if (tool.protocol === 'plain') {
    const { stdout, truncated, ...ended } = await runProcess({
      ...placeOf(context, owner, tool),
      ...limits,
      args: tool.args.map((arg) => fillIn(arg, args)),
      env,
      captureBytes: TEXT_BYTES,
    });
    const exitCode = exitCodeOf(ended);
    const text = bounded(cleanOutput(stdout), truncated.stdout);
    return textOutput(text || (exitCode === 0 ? '' : `The tool exited with code ${exitCode}.`), exitCode !== 0);
  }

  const invocation = jsonInvocation(context, owner, tool, folders, args);
  const result = await runProcess({ ...invocation, ...limits, env, captureBytes: 16 * MIB });
  const exitCode = exitCodeOf(result);
  if (exitCode !== 0) throw opaque(`The tool exited with code ${exitCode}.`, cleanOutput(result.stderr));
  try {
    if (result.truncated.stdout || result.truncated.stderr) throw toolError('It printed more than 16 MiB.');
    return await parseResponse(result.stdout, folders.outputDir);
  } catch (error) {
    throw opaque('The tool gave an invalid response.', messageOf(error));
  }
}

/** A command of the `json` protocol, with its request as stdin. */
export function jsonInvocation(
  context: ToolContext,
  owner: Artifact,
  declared: SessionCommand,
  { outputDir, tmpDir }: Pick<PrivateFolders, 'outputDir' | 'tmpDir'>,
  args: JsonObject,
): Omit<Invocation, 'env'> & { stdin: string } {
  const { project, scope } = context;
  const absolute = (path: string): string => join(project.root, path);
  const entries = [...scope].map(([name, { path, kind, children }]) => [
    name,
    { path: absolute(path), kind, children: Object.fromEntries(children) },
  ]);
  const pins = declared.executionPaths.map((path) => [path, absolute(path)]);
  const request = {
    version: 1,
    args,
    context: {
      artifactId: owner.name,
      artifactPath: absolute(owner.path),
      outputDir,
      tmpDir,
      scope: Object.fromEntries(entries),
      ...(pins.length > 0 && { executionPaths: Object.fromEntries(pins) }),
    },
  };
  return {
    ...placeOf(context, owner, declared),
    args: resolveArgv(project, scope, declared.args),
    stdin: JSON.stringify(request),
  };
}

export function placeOf(
  { project }: Pick<ToolContext, 'project'>,
  owner: Artifact,
  { command }: { command: string },
): Pick<Invocation, 'command' | 'cwd'> {
  return { command: resolveCommand(project, owner, command), cwd: workingDirectory(project, owner) };
}

/** An error whose `detail`, which may hold stderr, is for the tool's author and never reaches a model. */
export function opaque(message: string, detail: string): Error {
  return Object.assign(toolError(message), { cause: bounded(detail.trim()) });
}

function exitCodeOf({ ending }: Pick<ProcessResult, 'ending'>): number {
  if (ending.kind === 'exited') return ending.exitCode;
  if (ending.kind === 'unstarted') throw opaque('The tool could not be started.', ending.message);
  throw toolError(ending.kind === 'timeout' ? 'The tool timed out.' : 'The tool was stopped before it finished.');
}

function fillIn(template: string, args: JsonObject): string {
  const parts = (splitTemplate(template) ?? []).map((part) => {
    if ('text' in part) return part.text;
    if (!Object.hasOwn(args, part.name)) throw toolError(`The argument "${part.name}" is missing.`);
    const value = args[part.name];
    if (typeof value !== 'string') return JSON.stringify(value);
    if (value.includes('\0')) throw toolError(`The argument "${part.name}" holds a NUL character.`);
    return value;
  });
  return parts.join('');
}
