// Takes the manual's pictures from the built app, on a new copy of the sample.
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium, type Locator, type Page } from '@playwright/test';
import { execa } from 'execa';
import { launchOptions } from './browser.ts';

/** Long enough for the camera to come to rest. */
const SETTLE_MS = 1500;

async function tour(page: Page): Promise<void> {
  const button = (name: string | RegExp): Locator => page.getByRole('button', { name, exact: true });
  const node = (id: string): Locator => page.locator(`.react-flow__node[data-id="${id}"]`);
  const open = (name: string): Promise<void> =>
    page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();
  async function take(name: string): Promise<void> {
    await page.mouse.move(0, 0);
    await page.locator(':focus').evaluateAll((focused) => focused.forEach((element) => element.blur()));
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({ path: `docs/images/${name}.png`, animations: 'disabled' });
  }

  await node('write-review').waitFor();
  await page.keyboard.press('ControlOrMeta+b');
  await node('write-review').click();
  await take('builder');

  await page.locator('.react-flow__pane').click({ position: { x: 400, y: 80 } });
  await page.keyboard.press('ControlOrMeta+b');
  await page.keyboard.press('ControlOrMeta+i');
  await button('Run').click();
  await button('Start').click();
  await button('Review and decide…').waitFor();
  // The state that has the refused call, from its heading on.
  await page.getByRole('option', { name: /^write-review/ }).evaluate((row) => row.scrollIntoView());
  await take('session');

  await open('Inbox');
  await button(/^Deciding as/).click();
  await page.getByLabel('Your name').fill('Finance');
  await button('Save').click();
  await button('Deciding as Finance').waitFor();
  await take('inbox');

  await open('Artifacts');
  await button('Verify all').click();
  await button('2 awaiting sign-off').waitFor();
  await button('Close the panel').click();
  await node('shop').click();
  await page.getByText('A sign-off is waiting').last().waitFor({ state: 'hidden' });
  await take('artifacts');
}

using home = mkdtempDisposableSync(join(tmpdir(), 'signalbox-'));
await using browser = await chromium.launch(launchOptions());
const server = execa(process.execPath, ['bin/signalbox.js', 'serve', '--sample', '--port', '0'], {
  env: { PATH: process.env.PATH, SIGNALBOX_HOME: home.path },
  extendEnv: false,
  stderr: 'inherit',
  reject: false,
});
try {
  const [url] = (await once(createInterface(server.stdout), 'line')) as [string];
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme: 'light' });
  await page.goto(url);
  await tour(page);
} finally {
  server.kill();
  await server;
}
