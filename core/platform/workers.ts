import { basename } from 'node:path';
import { Worker, type WorkerOptions } from 'node:worker_threads';

/** Where `core/<path>.worker.ts` is, in the source or in the bundle, where each worker is an entry of its own. */
export function workerFile(path: string): URL {
  const file = import.meta.url.endsWith('.ts') ? `../${path}.worker.ts` : `${basename(path)}.worker.cjs`;
  return new URL(file, import.meta.url);
}

export function startWorker(path: string, options?: WorkerOptions): Worker {
  return new Worker(workerFile(path), options);
}
