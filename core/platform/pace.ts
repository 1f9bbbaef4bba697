import { setImmediate } from 'node:timers';

const SLICE_MS = 10;
/** The most that go on in one slice. */
const TURNS = 100;

// These belong to the thread, and not to a core: all work on it shares the one slice.
let sliceEndsAt = 0;
let isScheduled = false;
const waiting: (() => void)[] = [];

/**
 * Await it between pieces of long work. Once the thread has had its slice, it lets timers and I/O have their turn, and
 * then those who wait go on one by one, for as long as the new slice lasts. Nobody overtakes, so the clock does not
 * decide the order of sub-workflows that start together.
 */
export async function pace(): Promise<void> {
  if (waiting.length === 0 && performance.now() < sliceEndsAt) return;
  await new Promise<void>((goOn) => {
    waiting.push(goOn);
    scheduleSlice();
  });
}

function scheduleSlice(): void {
  if (isScheduled || waiting.length === 0) return;
  isScheduled = true;
  // After an I/O callback, this one comes before any timer or other I/O.
  setImmediate(() => {
    // These run in one turn of the event loop, so what they commit shares a transaction. Each ends before the next begins.
    setImmediate(() => {
      sliceEndsAt = performance.now() + SLICE_MS;
      waiting.shift()?.();
    });
    for (let turn = 1; turn < Math.min(waiting.length, TURNS); turn++)
      setImmediate(() => performance.now() < sliceEndsAt && waiting.shift()?.());
    setImmediate(() => {
      isScheduled = false;
      scheduleSlice();
    });
  });
}
