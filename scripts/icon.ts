// Draws the installers' icon from the window's, with the margin that macOS expects.
import { readFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { launchOptions } from './browser.ts';

await using browser = await chromium.launch(launchOptions());
const page = await browser.newPage({ viewport: { width: 1024, height: 1024 } });
await page.setContent(`<body style="margin: 100px">${readFileSync('renderer/public/icon.svg', 'utf8')}</body>`);
await page.screenshot({ path: 'renderer/public/icon.png', omitBackground: true });
