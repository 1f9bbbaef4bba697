import { workerData } from 'node:worker_threads';
import { journalOf } from '#core/adapters/journal/open.ts';
import { databaseUrlOf } from '#core/platform/database-url.ts';
import { serveJobs } from '#core/platform/worker-pool.ts';
import type { Request, Setup } from '#core/workspace/background/background.ts';
import { Core, type Workspace } from '#core/workspace/core.ts';
import { exportSession } from '../archive/export.ts';
import { importSession } from '../archive/import.ts';
import { proveInWorkspace } from '../checks/proofs.ts';
import { safetyOf } from '../checks/safety.ts';
import { summariseWorkflows } from '../checks/summaries.ts';
import { validateInWorkspace } from '../checks/validation.ts';

const TASKS = {
  summariseWorkflows,
  validateInWorkspace,
  proveInWorkspace,
  safetyOf,
  exportSession,
  importSession,
  shrinkStep: (workspace: Workspace): Promise<boolean> => journalOf(workspace).shrinkStep(),
};

type Served = typeof TASKS;

declare module '#core/workspace/background/background.ts' {
  interface Tasks extends Served {}
}

const { root, kind, env, machine }: Setup = workerData;
let trusted = false;
const workspace = new Core({ kind, trusts: () => trusted }, env).open(root, machine);

serveJobs(async (request: Request) => {
  trusted = request.trusted;
  // No other task that reads the journal is run on several machines.
  if (machine && request.task === 'exportSession')
    workspace.core.postgres ??= await (
      await import('#core/platform/storage/postgres.ts')
    ).Postgres.open(databaseUrlOf(env));
  const task = TASKS[request.task] as (workspace: Workspace, ...args: unknown[]) => unknown;
  return task(workspace, ...request.args);
});
