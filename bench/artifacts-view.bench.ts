import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Browser, chromium, type Page } from '@playwright/test';
import { execa } from 'execa';
import { launchOptions } from '../scripts/browser.ts';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch } from './harness.ts';

const SETTLE_MS = 1500;

/** Ten layers of Artifacts, each needing two of the layer before. */
function layers(count: number): Record<string, string> {
  const width = count / 10;
  const files = Array.from({ length: count }, (_, n) => {
    const needs = n < width ? '' : `{p${n - width}} {p${n - width + (n % width === 0 ? 1 : -1)}}`;
    const declaration = `name = "p${n}"\n[evals.check]\ntitle = "It passes"\npayload.instruction = "Check. ${needs}"
      profile = { kind = "runtime", command = "true", args = [] }`;
    return [
      [`p${n}/index.artf`, declaration],
      [`p${n}/main.js`, 'first'],
    ];
  });
  return Object.fromEntries(files.flat());
}

/** When, by the clock that this process shares, the filter bar has come to say `text`. */
function shownAt(page: Page, text: string): Promise<number> {
  return page.evaluate(async (wanted) => {
    const bar = (): string => document.querySelector('[aria-label="Filter by state"]')?.textContent ?? '';
    while (!bar().includes(wanted)) await new Promise(requestAnimationFrame);
    return Date.now();
  }, text);
}

/** The window's main-thread time for each frame drawn during `work`, which other load on the machine does not change. */
async function cpuPerFrame(page: Page, work: () => Promise<unknown>): Promise<number> {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  const counter = await page.evaluateHandle(() => {
    const state = { frames: 0, counting: true };
    const count = (): unknown => state.counting && (state.frames++, requestAnimationFrame(count));
    count();
    return state;
  });
  await work();
  const frames = await counter.evaluate((state) => ((state.counting = false), state.frames));
  const { metrics } = await cdp.send('Performance.getMetrics');
  await cdp.detach();
  return ((metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN) * 1000) / frames;
}

async function scroll(page: Page, distance: number): Promise<void> {
  await page.mouse.move(500, 300);
  for (let step = 0; step < 60; step++) await page.mouse.wheel(0, distance);
}

async function rowsFor(browser: Browser, count: number, repeats: number): Promise<Row[]> {
  using root = scratch(layers(count));
  using home = scratch();
  const env = { ...QUIET_ENV, SIGNALBOX_HOME: home.path };
  const server = execa(process.execPath, [LAUNCHER, 'serve', '--port', '0'], { cwd: root.path, env, reject: false });
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => {
    server.kill();
    await server;
  });
  const [url] = await once(createInterface(server.stdout), 'line');
  await using page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const all = count.toLocaleString('en');
  const rows: Row[] = [];
  const add = (work: string, signalbox: number): unknown =>
    rows.push({ work: `${all} Artifacts: ${work}`, unit: 'ms', signalbox });

  const opening = performance.now();
  await page.goto(`${url}#/artifacts`);
  await page.locator(`.graph[data-nodes="${count}"]`).waitFor({ timeout: 120_000 });
  add('open the graph', performance.now() - opening);
  await sleep(SETTLE_MS);

  await page.getByRole('button', { name: 'Verify all' }).click();
  const verifying = performance.now();
  add('CPU a frame during a first Run', await cpuPerFrame(page, () => shownAt(page, `${all} passed`)));
  add('that Run, to all green', performance.now() - verifying);
  await page.getByRole('button', { name: 'Close the panel' }).click();

  const file = join(root.path, `p${count - 1}`, 'main.js');
  const saves = await repeat(repeats, async () => {
    await sleep(SETTLE_MS);
    const shown = shownAt(page, '1 stale');
    const savedAt = Date.now();
    writeFileSync(file, String(savedAt));
    const ms = (await shown) - savedAt;
    writeFileSync(file, 'first');
    await shownAt(page, `${all} passed`);
    return ms;
  });
  add('a saved file, to stale on screen', median(saves));

  await sleep(SETTLE_MS);
  await page.getByRole('searchbox').fill(`p${count / 2}`);
  await page.keyboard.press('Enter');
  await page.getByRole('searchbox').clear();
  await sleep(SETTLE_MS);
  add('CPU a frame, panning the graph', await cpuPerFrame(page, () => scroll(page, 15)));
  await page.getByRole('tab', { name: 'Table' }).click();
  add('CPU a frame, scrolling the table', await cpuPerFrame(page, () => scroll(page, -50)));
  return rows;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  await using browser = await chromium.launch(launchOptions());
  return [...(await rowsFor(browser, 200, repeats)), ...(await rowsFor(browser, 2000, repeats))];
}
