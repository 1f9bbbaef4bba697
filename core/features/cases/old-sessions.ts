import { journalOf } from '#core/adapters/journal/open.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deleteSessions } from '../archive/delete.ts';
import { historyOf } from './history.ts';

const DAY_MS = 86_400_000;

/** How the ids of a case's sessions begin. They end in a random word. */
export function sessionPrefix(id: string): string {
  return `case-${id.replaceAll(/[^\w-]+/g, '-').slice(0, 40)}-${sha256(id).slice(0, 6)}-`;
}

/**
 * Deletes the sessions of replays that no case shows any longer. Those that a model was paid for stay, to be compared.
 * A recent one may be another process's: it goes only if it was free, and `rerun` has replaced it since.
 */
export async function forgetOldReplays(
  workspace: Workspace,
  workflow: string,
  { rerun, before }: { rerun: readonly string[]; before: number },
): Promise<void> {
  const history = historyOf(workspace);
  const kept = await history.liveSessions(workflow);
  for (const { result } of await history.latest(workflow)) kept.add(result.sessionId ?? '');
  const prefixes = new Set(rerun.map(sessionPrefix));
  const old = (await journalOf(workspace).list({ workflow, cases: true })).filter(
    ({ sessionId, origin, replies, usage, updatedAt }) => {
      const isReplaced = (replies === 'recording' || !usage) && prefixes.has(sessionId.replace(/[^-]*$/, ''));
      return origin === 'case' && updatedAt < before - (isReplaced ? 0 : DAY_MS) && !kept.has(sessionId);
    },
  );
  await deleteSessions(workspace, { ids: old.map(({ sessionId }) => sessionId) });
}
