import { journalOf } from '#core/adapters/journal/open.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deleteSessions } from '../archive/delete.ts';
import type { CaseFile } from './files.ts';
import type { CaseResult } from './results.ts';

/** How the ids of a case's sessions begin. They end in a random word. */
export function sessionPrefix(id: string): string {
  return `case-${id.replaceAll(/[^\w-]+/g, '-').slice(0, 40)}-${sha256(id).slice(0, 6)}-`;
}

/**
 * Deletes the sessions that `results` have replaced, and those of cases that are gone. One that has changed since
 * `before` may be another process's, and stays.
 */
export async function forgetOldSessions(
  workspace: Workspace,
  workflow: string,
  { found, results, before }: { found: readonly CaseFile[]; results: readonly CaseResult[]; before: number },
): Promise<void> {
  const rerun = new Set(results.flatMap(({ id, sessionId }) => (sessionId ? id : [])));
  const kept = new Set(found.flatMap(({ id }) => (rerun.has(id) ? [] : sessionPrefix(id))));
  const old = (await journalOf(workspace).list({ workflow, cases: true })).filter(
    ({ sessionId, origin, updatedAt }) =>
      origin === 'case' && updatedAt < before && !kept.has(sessionId.replace(/[^-]*$/, '')),
  );
  await deleteSessions(workspace, { ids: old.map(({ sessionId }) => sessionId) });
}
