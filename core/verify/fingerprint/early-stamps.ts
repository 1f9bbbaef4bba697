import { availableParallelism } from 'node:os';
import { service } from '#core/platform/scope.ts';
import { startWorker } from '#core/platform/workers.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Snapshot } from '../store/caches.ts';
import { checkStateDirectory, storeOf } from '../store/verification-store.ts';
import type { SumTask } from './artifactsum.ts';

/** Checking this many files' stamps takes longer than starting a thread to share the work. */
const MANY_FILES = 8000;

/** What the thread is given. `checks` has one flag for each of `snapshots`. */
export interface StampsToCheck {
  root: string;
  snapshots: ({ declaration: string } & Pick<Snapshot, 'paths' | 'stamps'>)[];
  checks: Uint8Array;
}

/** What is known ahead of each Artifact's artifactsum, by its declaration. */
export type SumHints = Map<string, Omit<SumTask, 'coverage'>>;

const begunOf = service((_workspace: Workspace): SumHints => new Map());

/**
 * For a command that is about to fingerprint the project: has a spare core check the stamps of the files that were last
 * hashed, while the command is still loading. Nothing waits for that thread. What it has not confirmed is checked as usual.
 */
export function checkStampsEarly(workspace: Workspace, jobs = availableParallelism()): void {
  checkStateDirectory(workspace);
  const store = storeOf(workspace.core);
  if (jobs === 1 || store.countHashedFiles(workspace.root) < MANY_FILES) return;
  const thread = startWorker('verify/fingerprint/early-stamps').on('error', () => {});
  thread.unref();
  const snapshots = store.readSnapshots(workspace.root);
  const checks = new Uint8Array(new SharedArrayBuffer(snapshots.length));
  thread.postMessage({
    root: workspace.root,
    snapshots: snapshots.map(({ declaration, paths, stamps }) => ({ declaration, paths, stamps })),
    checks,
  } satisfies StampsToCheck);
  for (const [index, previous] of snapshots.entries())
    begunOf(workspace).set(previous.declaration, { previous, check: checks.subarray(index, index + 1) });
}

/** Only the first to ask gets them: by the next time, the files may have changed. */
export function takeEarlyChecks(workspace: Workspace): SumHints {
  const hints = new Map(begunOf(workspace));
  begunOf(workspace).clear();
  return hints;
}
