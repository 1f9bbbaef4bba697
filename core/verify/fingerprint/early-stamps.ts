import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { startWorker } from '#core/platform/workers.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Snapshot } from '../store/caches.ts';
import { storeOf } from '../store/verification-store.ts';
import type { SumTask } from './artifactsum.ts';

/** Checking this many files' stamps takes longer than starting a thread to share the work. */
const MANY_FILES = 8000;

/** What the thread is given. `checks` has one flag for each of `watched`. */
export interface StampsToCheck {
  watched: ({ base: string } & Pick<Snapshot, 'paths' | 'stamps'>)[];
  checks: Uint8Array;
}

/** What is known ahead of each Artifact's artifactsum, by its declaration. */
export type SumHints = Map<string, Omit<SumTask, 'coverage'>>;

/**
 * Has a spare core check the stamps of the files that were last hashed, while a command is still reading its
 * declarations. Nothing waits for that thread: whatever it has not confirmed in time is checked as usual.
 */
export function checkStampsEarly(workspace: Workspace): SumHints {
  if (workspace.core.host.kind !== 'cli' || availableParallelism() === 1) return new Map();
  const store = storeOf(workspace.core);
  if (store.countHashedFiles(workspace.root) < MANY_FILES) return new Map();
  const thread = startWorker('verify/fingerprint/early-stamps').on('error', () => {});
  thread.unref();
  const snapshots = store.readSnapshots(workspace.root);
  const checks = new Uint8Array(new SharedArrayBuffer(snapshots.length));
  const watched = snapshots.map(({ declaration, paths, stamps }) => ({
    base: join(workspace.root, declaration, '../'),
    paths,
    stamps,
  }));
  thread.postMessage({ watched, checks } satisfies StampsToCheck);
  return new Map(
    snapshots.map((previous, index) => [previous.declaration, { previous, check: checks.subarray(index, index + 1) }]),
  );
}
