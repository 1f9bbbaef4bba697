import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Core } from '#core/workspace/core.ts';
import { artifactsum, type SumResult, type SumTask } from './artifactsum.ts';
import { Gitignores } from './exclusions.ts';

const MAX_THREADS = 4;
const BATCH = 6;
/** What the main thread may hash in one go: a few milliseconds' worth. */
const INLINE_BYTES = 4 * 1024 * 1024;
/** Fewer Artifacts than this are hashed from nothing before a thread has started. */
const BULK = 32;
/** Once this many Artifacts have needed reading, the rest are taken to need it too. */
const SAMPLE = 4;

/** Shares artifactsums out among threads. Under the command line, where starting one shows, the main thread helps. */
class Hasher implements AsyncDisposable {
  readonly #pool: WorkerPool<SumTask[], SumResult[]>;
  /** Each resolves once its thread can answer at once, or has failed. */
  readonly #started: Promise<unknown>[] = [];
  #hasSpare = false;
  readonly #inline: boolean;
  readonly #maxThreads: number;

  constructor(core: Core) {
    this.#inline = core.host.kind === 'cli';
    this.#maxThreads = Math.max(1, Math.min(MAX_THREADS, availableParallelism()) - Number(this.#inline));
    this.#pool = new WorkerPool('verify/fingerprint/artifactsum', { size: this.#maxThreads });
  }

  /** Starts the threads that would help the main one to read this many Artifacts. */
  expect(artifacts: number, jobs = Infinity): Promise<unknown>[] {
    const wanted = artifacts < BULK ? 0 : Math.min(this.#maxThreads, jobs - 1, availableParallelism() - 1);
    while (this.#started.length < wanted) {
      this.#started.push(Promise.allSettled([this.#pool.run([])]).then(() => (this.#hasSpare = true)));
    }
    return this.#started.slice(0, wanted);
  }

  async sumAll(tasks: SumTask[], jobs: number, signal: AbortSignal): Promise<SumResult[]> {
    const results: SumResult[] = [];
    const replies: Promise<unknown>[] = [];
    let next = 0;
    const send = (from: number, to: number): Promise<unknown> => {
      const reply = this.#pool
        .run(tasks.slice(from, to))
        .then((batch) => batch.forEach((result, offset) => (results[from + offset] = result)));
      replies.push(reply);
      return Promise.allSettled([reply]);
    };
    const offload = async (batch: () => number): Promise<void> => {
      while (next < tasks.length && !signal.aborted) await send(next, (next += batch()));
    };

    // A Run's rechecks come one by one, while the main thread is busy starting commands.
    const spare = tasks.length <= BATCH && this.#hasSpare;
    if (this.#inline && !spare) {
      // Smaller toward the end, so that all threads finish together.
      const dwindling = (): number => Math.min(BATCH, Math.ceil((tasks.length - next) / 4));
      const enlist = (): void => {
        // A thread takes no work until it is ready, and then has a second batch in hand while the main thread is busy.
        for (const ready of this.expect(tasks.length - next, jobs))
          void ready.then(() => Promise.all([offload(dwindling), offload(dwindling)]));
      };
      let read = 0;
      const gitignores = new Gitignores();
      for (let task = tasks[next]; task && !signal.aborted; task = tasks[next]) {
        const index = next++;
        results[index] = artifactsum(task, INLINE_BYTES, gitignores);
        if (results[index].kind === 'over-budget') void send(index, index + 1);
        if (results[index].kind === 'new' && ++read === SAMPLE) enlist();
        await (read < SAMPLE ? pace() : setImmediate());
      }
    } else {
      await Promise.all(Array.from({ length: Math.min(jobs, this.#maxThreads) }, () => offload(() => BATCH)));
    }
    await Promise.all(replies);
    signal.throwIfAborted();
    return results;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool[Symbol.asyncDispose]();
  }
}

export const hasherOf = service((core: Core) => new Hasher(core));
