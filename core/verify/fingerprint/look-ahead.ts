import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { startWorker } from '#core/platform/workers.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { snapshotsOf } from '../store/snapshots.ts';
import type { Snapshot, SumTask } from './artifactsum.ts';

/** Checking this many files' stamps takes longer than starting a thread to share the work. */
const MANY_FILES = 8000;

/** What the thread is given. `checks` has one flag for each of `watched`. */
export interface Lookout {
  watched: ({ base: string } & Pick<Snapshot, 'paths' | 'stamps'>)[];
  checks: Uint8Array;
}

/** What is known ahead of each Artifact's artifactsum, by its declaration. */
export type HeadStart = Map<string, Omit<SumTask, 'coverage'>>;

/**
 * Has a spare core check the stamps of the files that were last hashed, while a command is still reading its
 * declarations. Nothing waits for that thread: whatever it has not confirmed in time is checked as usual.
 */
export function lookAhead(workspace: Workspace): HeadStart {
  if (workspace.core.host.kind !== 'cli' || availableParallelism() === 1) return new Map();
  if (snapshotsOf(workspace).countFiles() < MANY_FILES) return new Map();
  const thread = startWorker('verify/fingerprint/look-ahead').on('error', () => {});
  thread.unref();
  const snapshots = snapshotsOf(workspace).all();
  const checks = new Uint8Array(new SharedArrayBuffer(snapshots.length));
  const watched = snapshots.map(({ declaration, paths, stamps }) => ({
    base: join(workspace.root, declaration, '../'),
    paths,
    stamps,
  }));
  thread.postMessage({ watched, checks } satisfies Lookout);
  return new Map(
    snapshots.map((previous, index) => [previous.declaration, { previous, check: checks.subarray(index, index + 1) }]),
  );
}
