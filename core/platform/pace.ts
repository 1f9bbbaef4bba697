import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

// These belong to the thread, and not to a core: all work on it shares the one slice.
let sliceEndsAt = 0;
let lastTurn = Promise.resolve();
let waiting = 0;

/**
 * Await it between pieces of long work. Once the thread has had its slice, it lets timers and I/O have their turn, and
 * then those who wait go on one by one, each with a new slice. Nobody overtakes, so the clock does not decide the order
 * of sub-workflows that start together.
 */
export async function pace(): Promise<void> {
  if (waiting === 0 && performance.now() < sliceEndsAt) return;
  waiting++;
  await (lastTurn = lastTurn.then(beginSlice));
  waiting--;
}

async function beginSlice(): Promise<void> {
  // After an I/O callback, the first of these comes before any timer or other I/O.
  await setImmediate();
  await setImmediate();
  sliceEndsAt = performance.now() + SLICE_MS;
}
