import { defineConfig } from '@playwright/test';
import { findElectron } from './cli/desktop-app.ts';
import { launchOptions } from './scripts/browser.ts';

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.e2e.ts',
  // The desktop app uses the system's clipboard, which exists once. Each headless browser has its own.
  workers: process.env.SIGNALBOX_APP || findElectron() ? 1 : 2,
  forbidOnly: !!process.env.CI,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 800 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
    permissions: ['clipboard-read', 'clipboard-write'],
    launchOptions: launchOptions(),
  },
});
