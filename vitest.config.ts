import { defineConfig } from 'vitest/config';

/** What `npm test` leaves out, by mode. */
const LONG_RUNS: Record<string, string> = { stress: 'core/**/*.stress.ts', live: 'cli/testing/live/*.live.ts' };

export default defineConfig(({ mode }) => ({
  test: {
    include: [LONG_RUNS[mode] ?? '{core,cli,electron,renderer,scripts,docs}/**/*.test.{ts,tsx}'],
    setupFiles: process.env.SIGNALBOX_WINE ? ['scripts/testing-under-wine.ts'] : [],
    // Wine takes milliseconds to open each file.
    testTimeout: mode in LONG_RUNS ? 1_800_000 : process.env.SIGNALBOX_WINE ? 300_000 : 60_000,
    // The default leaves one core free, which on two cores is half the machine.
    maxWorkers: '100%',
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
}));
