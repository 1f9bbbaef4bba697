import { setTimeout as sleep } from 'node:timers/promises';
import type { CDPSession, Locator, Page } from '@playwright/test';

export interface Spot {
  x: number;
  y: number;
}

export interface Frames {
  /** Between animation frames, in milliseconds. */
  intervals: number[];
  /** The main thread's own time, which other load on the machine does not change. */
  cpuPerFrame: number;
}

const GESTURE_MS = 3000;

async function cpuMs(cdp: CDPSession): Promise<number> {
  const { metrics } = await cdp.send('Performance.getMetrics');
  return metrics.find(({ name }) => name === 'TaskDuration')!.value * 1000;
}

/** Where the pointer is, from where it began, at each share of the way. */
type Course = (share: number) => Spot;

export const CIRCLE: Course = (share) => ({
  x: 100 * Math.sin(share * 3 * Math.PI),
  y: 100 * Math.cos(share * 3 * Math.PI) - 100,
});

/** To and fro, far enough to bring new parts of the graph into view all the time. */
export const SWEEP: Course = (share) => ({ x: 450 * Math.sin(share * 4 * Math.PI), y: -200 * share });

/** Drags with real input at about 120 Hz, not waiting for the page. `watched` must end up elsewhere. */
export async function dragAlong(
  page: Page,
  from: Spot,
  course: Course,
  button: 'left' | 'middle',
  watched: Locator,
): Promise<Frames> {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  const send = (type: 'mousePressed' | 'mouseMoved' | 'mouseReleased', at: Spot): Promise<unknown> => {
    const buttons = type === 'mouseReleased' ? 0 : button === 'left' ? 1 : 4;
    return cdp.send('Input.dispatchMouseEvent', { type, ...at, button, buttons, clickCount: 1 });
  };

  await page.mouse.move(from.x, from.y);
  const before = await watched.boundingBox();
  await send('mousePressed', from);
  for (const step of [4, 8, 12]) await send('mouseMoved', { x: from.x + step, y: from.y });
  await sleep(400);

  const cpuBefore = await cpuMs(cdp);
  const recording = page.evaluate(async (duration) => {
    const stamps = [await new Promise(requestAnimationFrame)];
    while (stamps.at(-1)! - stamps[0]! < duration) stamps.push(await new Promise(requestAnimationFrame));
    return stamps;
  }, GESTURE_MS);
  const sent: Promise<unknown>[] = [];
  let at = from;
  for (const start = performance.now(); performance.now() - start < GESTURE_MS; await sleep(8)) {
    const { x, y } = course((performance.now() - start) / GESTURE_MS);
    at = { x: from.x + 12 + x, y: from.y + y };
    sent.push(send('mouseMoved', at));
  }
  const stamps = await recording;
  const cpu = (await cpuMs(cdp)) - cpuBefore;
  await Promise.all(sent);
  await send('mouseReleased', at);
  await sleep(500);

  const after = await watched.boundingBox();
  if (Math.abs(after!.y - before!.y) < 100) throw new Error('The gesture moved nothing.');
  return { intervals: stamps.slice(1).map((stamp, index) => stamp - stamps[index]!), cpuPerFrame: cpu / stamps.length };
}
