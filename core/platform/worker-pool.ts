import { addAbortListener } from 'node:events';
import { availableParallelism } from 'node:os';
import { parentPort, type Worker } from 'node:worker_threads';
import { type AnyErrorCode, codeOf, fromErrorData, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { startWorker } from './workers.ts';

const MAX_WORKERS = 16;
/** A job that runs longer no longer holds others back: they get a worker of their own. */
const SLOW_MS = 100;
const IDLE_MS = 30_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

type Reply =
  | { type: 'began' }
  | { type: 'report'; text: string }
  | { type: 'done'; output: unknown }
  | { type: 'failed'; message: string; code?: AnyErrorCode };

interface PoolOptions {
  /** How many workers share the quick jobs. By default, up to four of the cores that the main thread leaves. */
  size?: number;
  /**
   * One worker takes every job, in order, and is never ended in the middle of one: inside a native call, such as
   * SQLite's, that can end the process.
   */
  keepsState?: boolean;
  /** Of one worker, buffers included. Past it, the job fails with the code `too-large`. */
  maxMemoryMb?: number;
  workerData?: unknown;
}

interface JobOptions {
  /** From when the job begins. Past it, the job fails with the code `timeout`. */
  timeoutMs?: number;
  signal?: AbortSignal;
  onReport?: (text: string) => void;
}

interface Job extends JobOptions {
  input: unknown;
  promise: Promise<unknown>;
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
 * Runs one job to a worker, so that terminating one harms nothing else. Workers start when needed, and an idle one
 * does not keep the process alive.
 */
export class WorkerPool<Input, Output> implements AsyncDisposable {
  readonly #path: string;
  readonly #options: PoolOptions;
  readonly #slots = new Set<Slot>();
  readonly #queue = new Set<Job>();
  #closed?: SignalboxError;

  /** `path` is as for `startWorker`. That worker calls `serveJobs`. */
  constructor(path: string, options: PoolOptions = {}) {
    this.#path = path;
    this.#options = options;
  }

  async run(input: Input, options: JobOptions = {}): Promise<Output> {
    const { signal } = options;
    signal?.throwIfAborted();
    if (this.#closed) throw this.#closed;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const job: Job = { ...options, input, promise, resolve, reject };
    const cancel = (): void => {
      this.#queue.delete(job);
      if (this.#options.keepsState && [...this.#slots].some((slot) => slot.job === job)) return;
      reject(signal?.reason);
      for (const slot of this.#slots) if (slot.job === job) void this.#retire(slot, signal?.reason);
    };
    using _listening = signal && addAbortListener(signal, cancel);
    this.#queue.add(job);
    this.#assign();
    return (await promise) as Output;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const closed = (this.#closed = new SignalboxError('closed', 'Signalbox is closing.'));
    for (const job of this.#queue) job.reject(closed);
    this.#queue.clear();
    const slots = [...this.#slots];
    if (this.#options.keepsState) await slots[0]?.job?.promise.catch(() => {});
    await Promise.all(slots.map((slot) => this.#retire(slot, closed)));
  }

  #assign(): void {
    const { size = Math.min(4, Math.max(1, availableParallelism() - 1)), keepsState } = this.#options;
    for (const job of this.#queue) {
      const slots = [...this.#slots];
      const mayGrow =
        slots.length < (keepsState ? 1 : MAX_WORKERS) && slots.filter(({ isSlow }) => !isSlow).length < size;
      const slot = slots.find((candidate) => !candidate.job) ?? (mayGrow ? this.#start() : undefined);
      if (!slot) return;
      this.#queue.delete(job);
      clear(slot).job = job;
      slot.worker.ref();
      try {
        slot.worker.postMessage(job.input);
      } catch (error) {
        void this.#retire(slot, error);
      }
    }
  }

  #start(): Slot {
    const { workerData } = this.#options;
    const worker = startWorker(this.#path, { workerData, env: {}, execArgv: [], resourceLimits: { stackSizeMb: 16 } });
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
      after(job.timeoutMs ?? Infinity, () =>
        this.#retire(slot, new SignalboxError('timeout', 'The job took too long.')),
      );
      const { maxMemoryMb } = this.#options;
      if (maxMemoryMb) slot.timers.push(setInterval(() => void this.#checkMemory(slot, maxMemoryMb), SLOW_MS).unref());
      after(SLOW_MS, () => {
        slot.isSlow = true;
        this.#assign();
      });
    } else {
      if (reply.type === 'done') job.resolve(reply.output);
      else
        job.reject(reply.code ? fromErrorData({ code: reply.code, message: reply.message }) : new Error(reply.message));
      clear(slot).worker.unref();
      if (!this.#options.keepsState) after(IDLE_MS, () => this.#retire(slot));
      this.#assign();
    }
  }

  /** A limit on the heap would leave buffers out, and can end the whole process. */
  async #checkMemory(slot: Slot, maxMb: number): Promise<void> {
    const { job } = slot;
    const heap = await slot.worker.getHeapStatistics().catch(() => undefined);
    if (!heap || slot.job !== job || heap.used_heap_size + heap.external_memory <= maxMb * 2 ** 20) return;
    await this.#retire(slot, new SignalboxError('too-large', 'The job took too much memory.'));
  }

  async #retire(slot: Slot, reason?: unknown): Promise<void> {
    if (!this.#slots.delete(slot)) return;
    slot.job?.reject(reason);
    const ended = clear(slot).worker.terminate();
    this.#assign();
    await ended;
  }
}

function clear(slot: Slot): Slot {
  for (const timer of slot.timers.splice(0)) clearTimeout(timer);
  slot.job = undefined;
  slot.isSlow = false;
  return slot;
}

interface RunningJob {
  /** Starts the job's clock, once any setting up is done. From then on it can count as slow. */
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
