import { formatScriptResult } from '#core/adapters/sandbox/results.ts';
import type { ScriptScope } from '#core/adapters/sandbox/sandbox.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { isBetweenSteps } from '#core/domain/session/parks.ts';
import { service } from '#core/platform/scope.ts';
import { decode } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Call, type Done, failed } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { INLINE_SCRIPT, runScript, type ScriptJob } from './scripts.ts';

/** The global scope of each session's own scripts. */
const scriptScopesOf = service((_workspace: Workspace) => new Map<string, ScriptScope>());

/** Ends the scopes of a session and its descendants, unless it is parked inside a step, which may need them again. */
export function releaseScriptScopes({ workspace, session }: Runner): void {
  // Another worker may go on with it, and this one would then keep values that are out of date.
  if (session.park && !isBetweenSteps(session.park) && !workspace.machine) return;
  const scopes = scriptScopesOf(workspace);
  for (const id of scopes.keys()) if (`${id}~`.startsWith(`${session.id}~`)) scopes.delete(id);
}

/** `archmax_eval` and `archmax_run`. */
export async function callSandbox(runner: Runner, call: Call): Promise<Done> {
  const script = call.tool === 'archmax_eval' ? inlineScript(call) : fileScript(runner, call);
  if (typeof script === 'string') return failed(`Error: ${script}`);
  const { ScriptScope } = await import('#core/adapters/sandbox/sandbox.ts');
  const scope = getOrMake(scriptScopesOf(runner.workspace), runner.session.id, () => new ScriptScope());
  const result = await runScript(runner, { key: call.key, caller: 'script', scope, ...script });
  const remark =
    result.unreached.length > 0 &&
    `[This script was interrupted and ran again from its start. Its first run had also begun these calls. Do not repeat them unasked:\n${result.unreached.join('\n')}]`;
  return {
    status: result.ok ? 'ok' : 'error',
    text: [formatScriptResult(result), remark].filter(Boolean).join('\n\n'),
  };
}

type Script = Pick<ScriptJob, 'filename' | 'source' | 'input'>;

function inlineScript({ args: { code } }: Call): Script | string {
  return typeof code === 'string' ? { filename: INLINE_SCRIPT, source: code } : `'code' is required, as text.`;
}

function fileScript(runner: Runner, { args: { file_path: path, args } }: Call): Script | string {
  if (typeof path !== 'string') return `'file_path' is required, as text.`;
  if (args != null && !isObject(args)) return `'args' must be an object.`;
  const content = runner.files().read(normalisePath(path) ?? '');
  if (!content) return `there is no script at '${path}'.`;
  return { filename: path, source: decode(content), input: { ...args, variables: runner.variables } };
}
