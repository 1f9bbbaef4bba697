import { AsyncLocalStorage } from 'node:async_hooks';

/** The turns that the running code is inside. */
const turns = new AsyncLocalStorage<readonly object[]>();

/** A queue for each key: work under one key runs in order, one piece at a time, and other keys do not wait for it. */
export class Queues {
  readonly #queues = new Map<string, { last: Promise<unknown>; turn?: object }>();

  /** Work that is already inside this key's turn goes on at once, so that a caller never waits for itself. */
  async run<T>(key: string, work: () => T | Promise<T>): Promise<T> {
    const queue = this.#queues.get(key) ?? { last: Promise.resolve() };
    const inside = turns.getStore() ?? [];
    if (queue.turn && inside.includes(queue.turn)) return work();

    const { promise: done, resolve: finish } = Promise.withResolvers<void>();
    const earlier = queue.last;
    queue.last = done;
    this.#queues.set(key, queue);
    await earlier;
    queue.turn = done;
    try {
      return await turns.run([...inside, done], work);
    } finally {
      queue.turn = undefined;
      if (queue.last === done) this.#queues.delete(key);
      finish();
    }
  }
}

/** Starts work that outlives the caller's turn, and so must queue like anyone else. */
export function outsideQueues<T>(work: () => T): T {
  return turns.run([], work);
}
