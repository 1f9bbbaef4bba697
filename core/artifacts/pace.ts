import { setImmediate } from 'node:timers/promises';

/** Await its result between the steps of a long loop: it lets other work run once in every slice. */
export function pacer(sliceMs = 10): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + sliceMs;
  async function pause(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + sliceMs;
  }
  return () => (performance.now() < sliceEnd ? undefined : pause());
}
