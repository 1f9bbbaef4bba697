import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include:
      mode === 'stress' ? ['core/**/*.stress.ts'] : ['{core,cli,electron,renderer,scripts,docs}/**/*.test.{ts,tsx}'],
    testTimeout: mode === 'stress' ? 1_800_000 : 60_000,
    // The default leaves one core free, which on two cores is half the machine.
    maxWorkers: '100%',
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
}));
