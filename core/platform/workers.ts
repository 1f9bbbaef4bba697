import { basename } from 'node:path';
import { Worker, type WorkerOptions } from 'node:worker_threads';

/** Starts `core/<path>.worker.ts`, from source or from the bundle, where each worker is an entry of its own. */
export function startWorker(path: string, options?: WorkerOptions): Worker {
  const file = import.meta.url.endsWith('.ts') ? `../${path}.worker.ts` : `${basename(path)}.worker.cjs`;
  return new Worker(new URL(file, import.meta.url), options);
}
