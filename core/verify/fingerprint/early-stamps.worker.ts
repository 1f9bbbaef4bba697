import { dirname } from 'node:path';
import { parentPort } from 'node:worker_threads';
import type { StampsToCheck } from './early-stamps.ts';
import { CHECK, splitPaths, stampsOf } from './stamps.ts';

parentPort?.once('message', ({ root, snapshots, checks }: StampsToCheck) => {
  // Backwards, to meet the main thread as late as possible.
  for (const [index, { declaration, paths, stamps }] of [...snapshots.entries()].reverse()) {
    if (Atomics.compareExchange(checks, index, CHECK.open, CHECK.taken) !== CHECK.open) continue;
    try {
      const current = Buffer.from(stampsOf(`${root}/${dirname(declaration)}/`, splitPaths(paths)).buffer);
      if (current.equals(stamps)) Atomics.store(checks, index, CHECK.unchanged);
    } catch {
      // A file has gone, which the main thread will find too.
    }
  }
});
