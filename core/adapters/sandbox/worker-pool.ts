import { availableParallelism } from 'node:os';
import { parentPort, type Worker } from 'node:worker_threads';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { startWorker } from '#core/platform/workers.ts';

const MAX_WORKERS = 16;
/** A job that runs longer no longer holds others back: they get a worker of their own. */
const SLOW_MS = 100;
const IDLE_MS = 30_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

type Reply =
  | { type: 'began' }
  | { type: 'report'; text: string }
  | { type: 'done'; output: unknown }
  | { type: 'failed'; message: string; code?: string };

interface JobOptions {
  /** From when the job begins. Past it, the job fails with the code `timeout`. */
  timeoutMs: number;
  signal: AbortSignal;
  onReport?: (text: string) => void;
}

interface Job extends JobOptions {
  input: unknown;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

interface Slot {
  worker: Worker;
  job?: Job;
  isSlow: boolean;
  timers: NodeJS.Timeout[];
}

/**
 * Runs jobs on workers that keep no state, one job to a worker, so that terminating one harms nothing else.
 * Workers start when needed, and an idle one does not keep the process alive.
 */
export class WorkerPool<Input, Output> implements Disposable {
  readonly #path: string;
  readonly #size = Math.min(4, Math.max(1, availableParallelism() - 1));
  readonly #slots = new Set<Slot>();
  readonly #queue = new Set<Job>();

  /** `path` is as for `startWorker`. That worker calls `serveJobs`. */
  constructor(path: string) {
    this.#path = path;
  }

  async run(input: Input, options: JobOptions): Promise<Output> {
    const { signal } = options;
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const job: Job = { ...options, input, resolve, reject };
    const cancel = (): void => {
      this.#queue.delete(job);
      reject(signal.reason);
      for (const slot of this.#slots) if (slot.job === job) this.#retire(slot, signal.reason);
    };
    signal.addEventListener('abort', cancel);
    this.#queue.add(job);
    this.#assign();
    try {
      return (await promise) as Output;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }

  [Symbol.dispose](): void {
    const closed = new SignalboxError('closed', 'Signalbox is closing.');
    for (const job of this.#queue) job.reject(closed);
    this.#queue.clear();
    for (const slot of this.#slots) this.#retire(slot, closed);
  }

  #assign(): void {
    for (const job of this.#queue) {
      const slots = [...this.#slots];
      const mayGrow = slots.length < MAX_WORKERS && slots.filter(({ isSlow }) => !isSlow).length < this.#size;
      const slot = slots.find((candidate) => !candidate.job) ?? (mayGrow ? this.#start() : undefined);
      if (!slot) return;
      this.#queue.delete(job);
      clear(slot).job = job;
      slot.worker.ref();
      try {
        slot.worker.postMessage(job.input);
      } catch (error) {
        this.#retire(slot, error);
      }
    }
  }

  #start(): Slot {
    const worker = startWorker(this.#path, { env: {}, execArgv: [], resourceLimits: { stackSizeMb: 16 } });
    const slot: Slot = { worker, isSlow: false, timers: [] };
    worker.on('message', (reply: Reply) => this.#receive(slot, reply));
    worker.on('error', (error) => this.#retire(slot, error));
    worker.on('messageerror', (error) => this.#retire(slot, error));
    worker.on('exit', () => this.#retire(slot, new Error('A worker thread ended unexpectedly.')));
    this.#slots.add(slot);
    return slot;
  }

  #receive(slot: Slot, reply: Reply): void {
    const { job } = slot;
    if (!job) return;
    const after = (ms: number, act: () => void): void =>
      void slot.timers.push(setTimeout(act, Math.min(ms, MAX_TIMER_MS)).unref());
    if (reply.type === 'report') {
      job.onReport?.(reply.text);
    } else if (reply.type === 'began') {
      after(job.timeoutMs, () => this.#retire(slot, new SignalboxError('timeout', 'The job took too long.')));
      after(SLOW_MS, () => {
        slot.isSlow = true;
        this.#assign();
      });
    } else {
      if (reply.type === 'done') job.resolve(reply.output);
      else job.reject(Object.assign(new Error(reply.message), { code: reply.code }));
      clear(slot).worker.unref();
      after(IDLE_MS, () => this.#retire(slot));
      this.#assign();
    }
  }

  #retire(slot: Slot, reason?: unknown): void {
    if (!this.#slots.delete(slot)) return;
    slot.job?.reject(reason);
    void clear(slot).worker.terminate();
    this.#assign();
  }
}

function clear(slot: Slot): Slot {
  for (const timer of slot.timers.splice(0)) clearTimeout(timer);
  slot.job = undefined;
  slot.isSlow = false;
  return slot;
}

interface RunningJob {
  /** Starts the job's clock, once any setting up is done. */
  begin: () => void;
  report: (text: string) => void;
  /** Buffers of the output to hand over rather than copy. */
  transfer: ArrayBuffer[];
}

/** The worker's side of a pool. */
export function serveJobs<Input, Output>(run: (input: Input, job: RunningJob) => Output | Promise<Output>): void {
  const send = (reply: Reply, transfer?: ArrayBuffer[]): void => parentPort?.postMessage(reply, transfer);
  parentPort?.on('message', async (input: Input) => {
    const job: RunningJob = {
      begin: () => send({ type: 'began' }),
      report: (text) => send({ type: 'report', text }),
      transfer: [],
    };
    try {
      send({ type: 'done', output: await run(input, job) }, job.transfer);
    } catch (error) {
      send({ type: 'failed', message: messageOf(error), code: codeOf(error) });
    }
  });
}
