import type { JsonObject } from '#core/domain/basics/json.ts';
import { judgeCall } from '#core/domain/kernel/calls.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { signatureIssues } from '#core/domain/workflow/signature.ts';
import type { SignatureEntry } from '#core/domain/workflow/spec.ts';
import type { Runner } from './runner.ts';

/**
 * Checks values against a `requires` or `returns`. A `file` must also name a file that the session may read on
 * runtime authority, or one of `arriving`, which are about to be written.
 */
export async function checkSignature(
  runner: Runner,
  signature: readonly SignatureEntry[],
  values: JsonObject,
  arriving: ReadonlyMap<string, Uint8Array> = new Map(),
): Promise<{ missing: string[]; invalid: string[] }> {
  const sizeOf = (written: string): number | undefined => {
    const path = normalisePath(written) ?? '';
    return (
      arriving.get(path)?.length ?? runner.files().find(path)?.stats?.size ?? runner.session.files.get(path)?.bytes
    );
  };
  const { missing, invalid } = await signatureIssues(signature, values, { nowMs: Date.now(), fileSize: sizeOf });
  const unreadable = signature.flatMap(({ name, type }) => {
    const path = values[name];
    if (type !== 'file' || typeof path !== 'string' || invalid.some((issue) => issue.name === name)) return [];
    const cause = fileIssue(runner, path, arriving);
    return cause ? `'${name}' must name a file that the session can read, but ${cause}` : [];
  });
  return { missing, invalid: [...invalid.map(({ message }) => message), ...unreadable] };
}

function fileIssue(runner: Runner, written: string, arriving: ReadonlyMap<string, Uint8Array>): string | undefined {
  const policy = runner.policy;
  // Runtime authority is the same in every state, so any will do for a session that has none yet.
  const [state = ''] = policy.workflow.states.keys();
  const args = { file_path: written };
  const verdict = judgeCall(policy, { state, caller: 'hook', tool: 'read_file', args, variables: runner.variables });
  if (verdict.kind === 'deny') return verdict.reason;
  const path = normalisePath(written) ?? '';
  // A session file that this machine's disk lacks is written again before the session goes on.
  const kind = arriving.has(path)
    ? 'file'
    : (runner.files().find(path)?.kind ?? (runner.session.files.get(path) && 'file'));
  if (kind === 'file' || runner.files().mountOf(path)?.isElsewhere) return undefined;
  return kind === 'folder' ? `'${written}' is a folder` : `there is nothing at '${written}'`;
}
