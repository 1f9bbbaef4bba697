import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import type { Core } from '../../core.ts';
import { service } from '../../scope.ts';
import { startWorker } from '../../workers.ts';
import { pacer } from '../pace.ts';
import { artifactsum, type SumResult, type SumTask } from './artifactsum.ts';

const MAX_THREADS = 4;
const BATCH = 8;
/** What the main thread may hash in one go: a few milliseconds' worth. */
const INLINE_BYTES = 4 * 1024 * 1024;
/** Fewer Artifacts than this are hashed from nothing before a thread has started. */
const BULK = 32;

/** A worker, which answers in the order that it was asked. It keeps the process alive only while it has work. */
class Thread {
  readonly waiting: PromiseWithResolvers<SumResult[]>[] = [];
  readonly worker: Worker = startWorker('artifacts/fingerprint/artifactsum');

  constructor(onFailure: () => void) {
    this.worker.on('message', (results: SumResult[]) => {
      this.waiting.shift()?.resolve(results);
      if (this.waiting.length === 0) this.worker.unref();
    });
    this.worker.on('error', (error) => {
      onFailure();
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });
  }

  sum(tasks: SumTask[]): Promise<SumResult[]> {
    const reply = Promise.withResolvers<SumResult[]>();
    this.waiting.push(reply);
    this.worker.ref();
    this.worker.postMessage(tasks);
    return reply.promise;
  }
}

/** Shares artifactsums out among threads. Under the command line, where starting one shows, the main thread helps. */
class Hasher implements AsyncDisposable {
  readonly #threads = new Set<Thread>();
  readonly #inline: boolean;

  constructor(core: Core) {
    this.#inline = core.host.kind === 'cli';
  }

  async sumAll(tasks: SumTask[], jobs: number, signal?: AbortSignal): Promise<SumResult[]> {
    const results: SumResult[] = [];
    let next = 0;
    const offload = async (): Promise<void> => {
      while (next < tasks.length) {
        signal?.throwIfAborted();
        const from = next;
        next += BATCH;
        for (const [offset, result] of (await this.#thread().sum(tasks.slice(from, next))).entries())
          results[from + offset] = result;
      }
    };
    const helpInline = async (): Promise<void> => {
      const pace = pacer(2);
      const heavy: Promise<unknown>[] = [];
      for (let task = tasks[next]; task && !signal?.aborted; task = tasks[next]) {
        const index = next++;
        results[index] = artifactsum(task, INLINE_BYTES);
        if (results[index].kind === 'over-budget') {
          heavy.push(
            this.#thread()
              .sum([task])
              .then((reply) => results.splice(index, 1, ...reply)),
          );
        }
        await pace();
      }
      await Promise.all(heavy);
      signal?.throwIfAborted();
    };
    const lanes = Math.min(jobs, MAX_THREADS, availableParallelism());
    const bulk = tasks.filter(({ previous }) => !previous).length >= BULK;
    const offloaded = this.#inline ? (bulk ? lanes - 1 : 0) : lanes;
    await Promise.all([...Array.from({ length: offloaded }, offload), this.#inline ? helpInline() : undefined]);
    return results;
  }

  #thread(): Thread {
    const [idlest] = [...this.#threads].sort((a, b) => a.waiting.length - b.waiting.length);
    const full = this.#threads.size >= Math.min(MAX_THREADS, availableParallelism());
    if (idlest && (full || idlest.waiting.length === 0)) return idlest;
    const thread: Thread = new Thread(() => this.#threads.delete(thread));
    this.#threads.add(thread);
    return thread;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#threads].map(({ worker }) => worker.terminate()));
  }
}

export const hasherOf = service((core: Core) => new Hasher(core));
