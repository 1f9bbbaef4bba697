import { addAbortListener } from 'node:events';

/** Stops waiting once `signal` aborts, and throws its reason. The work itself goes on. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  using _listening = addAbortListener(signal, () => reject(signal.reason));
  return await Promise.race([work, aborted]);
}

/** A wait that something may end early. A `wake` counts for the wait under way, and is lost if there is none. */
export class Nap {
  #end?: () => void;

  readonly wake = (): void => this.#end?.();

  /** Throws the reason of `signal`, if that has aborted. */
  async take(ms: number, signal?: AbortSignal): Promise<void> {
    const woken = new Promise<void>((end) => (this.#end = end));
    const timer = setTimeout(this.wake, ms);
    await (signal ? unlessAborted(woken, signal) : woken).finally(() => clearTimeout(timer));
    signal?.throwIfAborted();
  }
}
