import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{core,cli,electron,renderer,scripts,docs}/**/*.test.{ts,tsx}'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
