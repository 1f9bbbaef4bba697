import { journalOf } from '#core/adapters/journal/open.ts';
import { teamOf } from '#core/adapters/people/store.ts';
import { readLimits, setKeepDays } from '#core/verify/execution/limits.ts';
import { deleteExpiredRuns } from '#core/verify/run/prune.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { deleteSessions, shrinkJournal } from './delete.ts';

const DAY_MS = 86_400_000;

/** On several machines it is in their database, so that no machine's own setting deletes the team's sessions. */
export async function keepDaysOf({ core, machine }: Workspace): Promise<number | undefined> {
  return machine ? teamOf(core).settings.get('keepDays') : readLimits(core.home).keepDays;
}

export async function setRetention(workspace: Workspace, days?: number): Promise<void> {
  const { core, machine } = workspace;
  if (machine) await teamOf(core).settings.set('keepDays', days);
  else setKeepDays(core.home, days);
  workspace.changed('settings');
  await applyRetention(workspace);
}

/** Deletes the finished sessions and the Runs that are older than `keepDays`. A session that is in the inbox stays. */
export async function applyRetention(workspace: Workspace): Promise<void> {
  const { core, root } = workspace;
  const before = Date.now() - ((await keepDaysOf(workspace)) ?? Infinity) * DAY_MS;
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
