// Runs the browser tests on the built app, getting a browser first if there is none. Arguments go to Playwright.
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { findBrowser, HEADLESS_SHELL } from './browser.ts';
import { installFromDebian } from './debian.ts';

const playwright = fileURLToPath(import.meta.resolve('@playwright/test/cli'));
const run = execa({ stdio: 'inherit', reject: false });

if (!findBrowser()?.endsWith(HEADLESS_SHELL)) await installFromDebian(HEADLESS_SHELL);
if (!findBrowser()) {
  console.error("No browser was found. Installing Playwright's Chromium.");
  await run({ timeout: 300_000 })`${process.execPath} ${playwright} install --no-shell chromium`;
}
if (!findBrowser()) {
  console.error('The browser tests need Chromium or Chrome on PATH. On Debian: sudo apt-get install chromium');
  process.exit(1);
}
process.exitCode = (await run(process.execPath, [playwright, 'test', ...process.argv.slice(2)])).exitCode ?? 1;
