import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

// These belong to the thread, and not to a core: all work on it shares the one slice.
let sliceEndsAt = 0;
let lastTurn = Promise.resolve();

/**
 * Await it between pieces of long work. Once the thread has had its slice, it lets timers and I/O have their turn, and
 * then those who wait go on one by one, each with a new slice.
 */
export async function pace(): Promise<void> {
  if (performance.now() >= sliceEndsAt) await (lastTurn = lastTurn.then(beginSlice));
}

async function beginSlice(): Promise<void> {
  // After an I/O callback, the first of these comes before any timer or other I/O.
  await setImmediate();
  await setImmediate();
  sliceEndsAt = performance.now() + SLICE_MS;
}
