import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Await its result between the steps of a long loop: it lets other work run every few milliseconds. */
export function pacer(): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + SLICE_MS;
  async function pause(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return () => (performance.now() < sliceEnd ? undefined : pause());
}
