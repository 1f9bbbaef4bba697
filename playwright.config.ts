import { defineConfig } from '@playwright/test';
import { findElectron } from './cli/desktop-app.ts';
import { launchOptions } from './scripts/browser.ts';

// Wine takes milliseconds to open each file.
const PATIENCE = process.env.SIGNALBOX_E2E_NODE ? 2 : 1;

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.e2e.ts',
  // The desktop app uses the system's clipboard, which exists once. Each headless browser has its own.
  workers: process.env.SIGNALBOX_APP || findElectron() ? 1 : 2,
  forbidOnly: !!process.env.CI,
  timeout: 180_000 * PATIENCE,
  expect: { timeout: 30_000 * PATIENCE },
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 800 },
    actionTimeout: 30_000 * PATIENCE,
    screenshot: 'only-on-failure',
    permissions: ['clipboard-read', 'clipboard-write'],
    launchOptions: launchOptions(),
  },
});
