// Runs the tests on Windows' Node.js, under Wine: `unit`, `kill` and `browser`, or the one named, with its own arguments.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { CACHE, installWindowsNode } from './wine.ts';

const CHECKOUT = join(CACHE, 'checkout');
const run = execa({ stdio: 'inherit' });

/** A copy of the working tree and its build, with Windows' native modules, and Linux's Playwright. */
async function copyCheckout(): Promise<void> {
  mkdirSync(CHECKOUT, { recursive: true });
  await run`find ${CHECKOUT} -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -rf {} +`;
  const { stdout: files } = await execa`git ls-files -z --cached --others --exclude-standard`;
  await execa({ input: `${files}out\0` })`tar -c --null --ignore-failed-read -T -`.pipe`tar -x -C ${CHECKOUT}`;

  const lock = readFileSync('package-lock.json', 'utf8');
  const installed = join(CHECKOUT, 'node_modules', '.installed');
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lock) return;
  await run({ cwd: CHECKOUT })`npm install --os=win32 --cpu=x64 --ignore-scripts --no-audit --no-fund --loglevel=error`;
  // The browser tests themselves run on Linux, and draw their sample documents.
  await run`cp -r node_modules/@napi-rs ${join(CHECKOUT, 'node_modules')}`;
  writeFileSync(installed, lock);
}

const node = await installWindowsNode();
await copyCheckout();

const inCheckout = run({ cwd: CHECKOUT, reject: false });
const vitest = ['node_modules/vitest/vitest.mjs', 'run'];
// Packing and installing need npm and git, which Wine's Node.js comes without.
const ALL_BUT_PACKAGES = ['--exclude', 'scripts/packages.test.ts'];
const SUITES: Record<string, (args: string[]) => Promise<{ failed: boolean }>> = {
  unit: (args) => inCheckout(node, [...vitest, ...ALL_BUT_PACKAGES, ...args]),
  kill: (args) => inCheckout(node, [...vitest, '--mode', 'stress', 'sessions', ...args]),
  browser: (args) =>
    inCheckout({ env: { SIGNALBOX_E2E: 'serve', SIGNALBOX_E2E_NODE: node } })(process.execPath, [
      'scripts/e2e.ts',
      ...args,
    ]),
};

const [chosen, ...args] = process.argv.slice(2);
for (const name of chosen ? [chosen] : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite "${name}". Choose from ${Object.keys(SUITES).join(', ')}.`);
  if ((await suite(args)).failed) process.exitCode = 1;
}
