import { defineConfig } from 'vitest/config';

/** What `npm test` leaves out, by mode. */
const LONG_RUNS: Record<string, string> = { stress: 'core/**/*.stress.ts', live: 'cli/testing/live/*.live.ts' };

// Wine takes milliseconds to open each file.
const PATIENCE = process.env.SIGNALBOX_WINE ? 5 : 1;

export default defineConfig(({ mode }) => ({
  test: {
    include: [LONG_RUNS[mode] ?? '{core,cli,electron,renderer,scripts,docs}/**/*.test.{ts,tsx}'],
    setupFiles: process.env.SIGNALBOX_WINE ? ['scripts/testing-under-wine.ts'] : [],
    testTimeout: (mode in LONG_RUNS ? 1_800_000 : 60_000) * PATIENCE,
    // The default leaves one core free, which on two cores is half the machine.
    maxWorkers: '100%',
    hookTimeout: 60_000 * PATIENCE,
    expect: { poll: { timeout: 20_000 * PATIENCE } },
  },
}));
