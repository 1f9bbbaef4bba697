import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import type { Browser, Page } from '@playwright/test';
import { launchOptions } from '../scripts/browser.ts';
import { CIRCLE, dragAlong, SWEEP } from './canvas/gestures.ts';
import type { Frames, Spot } from './canvas/gestures.ts';
import { grid } from './canvas/grid.ts';
import { signalboxInSession } from './canvas/live.ts';
import { nodeRed, reactFlow } from './canvas/peers.ts';
import type { Editor, Zoom } from './canvas/peers.ts';
import { signalbox } from './canvas/signalbox.ts';
import { median, quantile, repeat } from './harness.ts';
import type { BenchOptions, Row } from './harness.ts';

interface Sample {
  openMs: number;
  drag: Frames;
  pan: Frames;
}

/** Opens an editor in a fresh page. The time runs from navigation until the graph is drawn, and two frames more. */
async function open(browser: Browser, { url, drawn, cover }: Editor): Promise<{ page: Page; openMs: number }> {
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  await page.goto(url, { waitUntil: 'commit' });
  const openMs = await page.evaluate(
    async ({ drawn, cover }) => {
      const frame = (): Promise<number> => new Promise(requestAnimationFrame);
      const isDrawn = (): boolean =>
        Object.entries(drawn).every(([selector, count]) => document.querySelectorAll(selector).length >= count) &&
        !(cover && document.querySelector(cover)?.checkVisibility());
      while (!isDrawn()) {
        if ((await frame()) > 60_000) throw new Error('The graph was never drawn.');
      }
      await frame();
      await frame();
      return performance.now();
    },
    { drawn, cover },
  );
  await sleep(1000);
  return { page, openMs };
}

function emptySpot(page: Page, empty: string): Promise<Spot> {
  return page.evaluate((selector) => {
    for (let y = 350; y < 600; y += 7) {
      for (let x = 700; x < 1100; x += 13) if (document.elementFromPoint(x, y)?.matches(selector)) return { x, y };
    }
    // Edges cover the whole middle, which leaves the margin.
    return { x: 30, y: 300 };
  }, empty);
}

async function sample(browser: Browser, start: () => Promise<Editor>): Promise<Sample> {
  await using editor = await start();
  const { page, openMs } = await open(browser, editor);
  await editor.prepare?.(page);
  await sleep(500);
  const node = page.locator(editor.node);
  const { x, y, width, height } = (await node.boundingBox())!;
  const drag = await dragAlong(page, { x: x + width / 2, y: y + height / 2 }, CIRCLE, 'left', node);
  const pan = await dragAlong(page, await emptySpot(page, editor.empty), SWEEP, editor.panButton, node);
  await page.close();
  return { openMs, drag, pan };
}

const FIGURES: Readonly<Record<string, (samples: Sample[]) => number>> = {
  open: (samples) => median(samples.map(({ openMs }) => openMs)),
  'drag, frame p95': (samples) =>
    quantile(
      samples.flatMap(({ drag }) => drag.intervals),
      0.95,
    ),
  'drag, CPU a frame': (samples) => median(samples.map(({ drag }) => drag.cpuPerFrame)),
  'pan, frame p95': (samples) =>
    quantile(
      samples.flatMap(({ pan }) => pan.intervals),
      0.95,
    ),
  'pan, CPU a frame': (samples) => median(samples.map(({ pan }) => pan.cpuPerFrame)),
};

async function gestureRows(browser: Browser, zoom: Zoom, { peers, repeats }: BenchOptions): Promise<Row[]> {
  const graph = grid(1000);
  const samplesOf = (start: () => Promise<Editor>): Promise<Sample[]> => repeat(repeats, () => sample(browser, start));
  const own = await samplesOf(() => signalbox(graph, zoom));
  const live = await samplesOf(() => signalboxInSession(graph, zoom));
  const others: [string, Sample[]][] = peers
    ? [
        ['React Flow', await samplesOf(() => reactFlow(peers, graph, zoom))],
        ['Node-RED', await samplesOf(() => nodeRed(peers, graph, zoom))],
      ]
    : [];
  const figures = Object.entries(FIGURES);
  const idle = figures.map(([name, figure]): Row => ({
    work: `1,000 states, ${zoom}: ${name}`,
    unit: 'ms',
    signalbox: figure(own),
    peers: Object.fromEntries(others.map(([peer, samples]) => [peer, figure(samples)])),
  }));
  const inSession = figures
    .filter(([name]) => name !== 'open')
    .map(([name, figure]): Row => ({
      work: `1,000 states, ${zoom}, in a session: ${name}`,
      unit: 'ms',
      signalbox: figure(live),
    }));
  return [...idle, ...inSession];
}

/** From a key going down in a form to the end of the first frame that shows it on the card. */
async function typingRow(browser: Browser, zoom: Zoom): Promise<Row> {
  await using editor = await signalbox(grid(200), zoom);
  const { page } = await open(browser, editor);
  await editor.prepare?.(page);
  const node = page.locator(editor.node);
  await node.click();
  await page.getByLabel('Name', { exact: true }).press('End');
  const delays = await repeat(30, async () => {
    const shown = await node.evaluateHandle((card) => {
      const before = card.textContent;
      const { promise, resolve } = Promise.withResolvers<number>();
      async function time({ timeStamp }: Event): Promise<void> {
        do await new Promise(requestAnimationFrame);
        while (card.textContent === before);
        setTimeout(() => resolve(performance.now() - timeStamp));
      }
      addEventListener('keydown', (event) => void time(event), { once: true, capture: true });
      return { promise };
    });
    await page.keyboard.press('a');
    return shown.evaluate(({ promise }) => promise);
  });
  await page.close();
  return {
    work: `200 states, ${zoom}: a keystroke in a form shows, p95`,
    unit: 'ms',
    signalbox: quantile(delays, 0.95),
  };
}

export async function measure(options: BenchOptions): Promise<Row[]> {
  await using browser = await chromium.launch(launchOptions());
  const rows: Row[] = [];
  for (const zoom of ['fit', 'full size'] as const) {
    rows.push(...(await gestureRows(browser, zoom, options)), await typingRow(browser, zoom));
  }
  return rows;
}
