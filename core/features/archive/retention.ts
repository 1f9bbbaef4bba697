import { journalOf } from '#core/adapters/journal/open.ts';
import { deleteExpiredRuns, retentionMsOf } from '#core/verify/run/prune.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { deleteSessions, shrinkJournal } from './delete.ts';

/** Deletes the finished sessions and the Runs that are older than `keepDays`. A session that is in the inbox stays. */
export async function applyRetention(workspace: Workspace): Promise<void> {
  const { core, root } = workspace;
  const before = Date.now() - retentionMsOf(core);
  if (before <= 0) return;
  const journal = journalOf(workspace);
  const stopped = new Set((await journal.stopped()).map(({ sessionId }) => sessionId));
  const ids = (await journal.deletable({ before })).filter((id) => !stopped.has(id));
  if (ids.length > 0) {
    const { length: sessions } = await deleteSessions(workspace, { ids, before });
    log(core, 'info', 'Deleted old sessions', { workspace: root, sessions });
    await shrinkJournal(workspace);
  }
  await deleteExpiredRuns(core);
}
