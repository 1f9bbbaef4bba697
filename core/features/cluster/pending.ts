import { storeOf } from '#core/adapters/automation/store.ts';
import { JobQueue } from '#core/adapters/cluster/job-queue.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { dueTimeOf } from './cluster.ts';
import { Routes } from './needs.ts';

/** For a folder that moves to `db`: gives what adds a job for each session and firing that is to go on, once their rows are there. */
export async function pendingJobs(workspace: Workspace, db: Postgres): Promise<(tx: Statements) => Promise<void>> {
  const routes = new Routes(workspace, await configOf(workspace));
  const journal = journalOf(workspace);
  const open = await journal.list({ statuses: ['running', 'awaiting_input', 'failed'] });
  const firings = await storeOf(workspace).waitingFirings();
  const queue = await JobQueue.open(workspace.core, db);
  workspace.use(() => queue);
  return async (tx) => {
    for (const summary of open.filter(({ origin }) => origin !== 'import')) {
      const job = { session: summary.sessionId, ...routes.of(summary.workflow), dueAt: dueTimeOf(summary) };
      if (summary.status === 'running') await queue.add(tx, job, 'interrupted');
      else if (job.dueAt !== undefined) await queue.add(tx, job);
    }
    // The first worker to take one of these finds out what it needs.
    for (const { session } of firings) await queue.add(tx, { session, workflow: '', needs: [] });
  };
}
