import type { Workspace } from '../../core.ts';
import { normalisePath } from '../../kernel/paths.ts';
import { isObject } from '../../pure/json.ts';
import { formatScriptResult } from '../../sandbox/results.ts';
import type { ScriptScope } from '../../sandbox/sandbox.ts';
import { service } from '../../scope.ts';
import { decode } from '../../storage/files.ts';
import type { Run } from '../run.ts';
import { runScript, type ScriptJob } from '../scripts.ts';
import { type Call, type Done, failed } from './call.ts';

/** The global scope of each session's own scripts. It outlasts a run only across a debugger's pause. */
export const scriptScopesOf = service((_workspace: Workspace) => new Map<string, ScriptScope>());

/** `archmax_eval` and `archmax_run`. */
export async function callSandbox(run: Run, call: Call): Promise<Done> {
  const script = call.tool === 'archmax_eval' ? inlineScript(call) : fileScript(run, call);
  if (typeof script === 'string') return failed(`Error: ${script}`);
  const { ScriptScope } = await import('../../sandbox/sandbox.ts');
  const scopes = scriptScopesOf(run.workspace);
  const scope = scopes.get(run.session.id) ?? new ScriptScope();
  scopes.set(run.session.id, scope);
  const result = await runScript(run, { key: call.key, caller: 'script', scope, ...script });
  return { status: result.ok ? 'ok' : 'error', text: formatScriptResult(result) };
}

type Script = Pick<ScriptJob, 'filename' | 'source' | 'input'>;

function inlineScript({ args: { code } }: Call): Script | string {
  return typeof code === 'string' ? { filename: 'eval.js', source: code } : `'code' is required, as text.`;
}

function fileScript(run: Run, { args: { file_path: path, args } }: Call): Script | string {
  if (typeof path !== 'string') return `'file_path' is required, as text.`;
  if (args != null && !isObject(args)) return `'args' must be an object.`;
  const content = run.files().read(normalisePath(path) ?? '');
  if (!content) return `there is no script at '${path}'.`;
  return { filename: path, source: decode(content), input: { ...args, variables: run.variables } };
}
