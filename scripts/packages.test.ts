// Each way of shipping Signalbox is built, put outside the checkout, and made to do real work from its own files.
import { once } from 'node:events';
import { cpSync, existsSync, globSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { extractAll } from '@electron/asar';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder } from '#core/testing/folders.ts';

// Linux can open a command's stream by name only where koffi's native part has been shipped.
const NEEDS_PIPES = "process.platform === 'linux' && fs.openSync('/dev/stderr', 'w')";

const PROJECT = {
  'workflows/greet/workflow.yaml': `
states:
  work:
    triggers: { manual: }
    instructions: Go on.
    after: { script: hooks/check.js }
    transitions: [{ to: done, description: Finished. }]
  done:
    instructions: Greet.
`,
  'workflows/greet/hooks/check.js': 'export default () => veto(`the hook counted ${6 * 7}`);',
  // Enough Artifacts to be hashed by a worker.
  ...Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`parts/${n}/index.artf`, `name = "part${n}"\nbasis = true\n`]),
  ),
  'check/index.artf': `
name = "check"
[evals.runs]
title = "It runs"
profile = { kind = "runtime", command = "node", args = ["-e", "${NEEDS_PIPES}"] }
payload = { instruction = "Run it." }
`,
};

/** The working tree as a fresh clone has it, with the current build beside it. */
function copyOfCheckout() {
  const copy = tempFolder();
  const filter = (path) =>
    !/^(node_modules|\.git|\.env|dist|sessions|test-results)$|node_modules$/.test(relative(INSTALLATION, path));
  cpSync(INSTALLATION, copy, { recursive: true, filter });
  return copy;
}

async function install(spec) {
  const cwd = tempFolder({
    'package.json': '{ "private": true, "allowScripts": { "better-sqlite3": false, "koffi": false } }',
  });
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', spec], { cwd });
  return join(cwd, 'node_modules/signalbox');
}

async function expectToWork(installed) {
  const mock = await mockModel([
    { calls: [{ name: 'archmax_advance', args: { to: 'done', reason: 'Ready.' } }] },
    'Hello.',
  ]);
  const env = {
    PATH: process.env.PATH,
    SIGNALBOX_HOME: tempFolder(),
    ARCHMAX_API_BASE_URL: mock.url,
    ARCHMAX_MODEL: 'mock',
  };
  const signalbox = (cwd, ...args) =>
    execa(process.execPath, [join(installed, 'bin/signalbox.js'), ...args], { cwd, env, extendEnv: false });

  const project = tempFolder(PROJECT);
  expect((await signalbox(project, 'run', 'greet', 'Hi.')).stdout).toContain('Hello.');
  expect(JSON.stringify(mock.requests[1].messages)).toContain('the hook counted 42');
  expect((await signalbox(project, 'verify', '--all')).stdout).toContain('GREEN');

  const samples = tempFolder();
  const { files } = JSON.parse((await signalbox(samples, 'init', '--json')).stdout);
  expect(files.toSorted()).toEqual(copySamples(tempFolder()).toSorted());
  const demo = await signalbox(samples, 'run', 'approve-invoice', 'Check the invoice.', '--replay', 'demo');
  expect(demo.stdout + demo.stderr).toContain('waiting for a decision');
  const file_path = 'skills/purchasing/assets/invoices/INV-20417.pdf';
  mock.push({ calls: [{ name: 'read_file', args: { file_path } }] }, 'Read.');
  await signalbox(samples, 'run', 'approve-invoice', 'Read the invoice.');
  expect(JSON.stringify(mock.requests.at(-1).messages)).toMatch(/WRAP-500 +Pallet wrap +60/);

  const server = signalbox(samples, 'serve', '--port', '0');
  try {
    const [url] = await once(createInterface(server.stdout), 'line');
    const [, script] = /src="([^"]+\.js)"/.exec(await (await fetch(url)).text());
    expect((await fetch(new URL(script, url))).headers.get('content-type')).toBe('text/javascript');
  } finally {
    server.kill('SIGKILL');
    await server.catch(() => {});
  }
}

/** A program beside the installed package is type-checked against it, and run. Electron is not there to be loaded. */
async function expectLibraryToWork(cwd) {
  const samples = tempFolder();
  copySamples(samples);
  writeFileSync(
    join(cwd, 'use.mts'),
    `import { openWorkspace, type Outcome } from 'signalbox';
    const workspace = await openWorkspace(${JSON.stringify(samples)}, { stateDir: ${JSON.stringify(tempFolder())} });
    // @ts-expect-error A session's id is text.
    await workspace.cancel(1).catch(() => {});
    const outcome: Outcome = await workspace.run('approve-invoice', { message: 'Check the invoice.', replay: 'demo' });
    console.log(outcome.status);
    await workspace.close();`,
  );
  const tsc = join(INSTALLATION, 'node_modules/typescript/bin/tsc');
  await execa(process.execPath, [tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', 'use.mts'], { cwd });
  const { stdout } = await execa(process.execPath, ['use.mjs'], { cwd, env: { SIGNALBOX_KEYCHAIN: 'off' } });
  expect(stdout).toBe('awaiting_decision');
}

it('the packed desktop app holds all that it needs', { timeout: 300_000 }, async () => {
  const folder = tempFolder({ 'runtime/electron': '', 'runtime/resources/.keep': '' });
  // A placeholder stands in for Electron's binary, which has no fuses to flip.
  const { default: config } = await import('../electron-builder.config.ts');
  const placeholder = {
    ...config,
    electronFuses: null,
    electronDist: join(folder, 'runtime'),
    directories: { output: folder },
  };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(placeholder));
  await execa('electron-builder', ['--linux', '--x64', '--dir', '--config', join(folder, 'config.json')], {
    cwd: INSTALLATION,
    preferLocal: true,
  });

  const resources = join(folder, 'linux-unpacked/resources');
  extractAll(join(resources, 'app.asar'), join(folder, 'app'));
  expect(globSync('app.asar.unpacked/**/*.node', { cwd: resources })).not.toEqual([]);
  expect(readdirSync(join(folder, 'app/node_modules'))).toEqual([
    '@koromix',
    '@napi-rs',
    'better-sqlite3',
    'koffi',
    'node-addon-api',
  ]);
  for (const file of ['main/index.cjs', 'preload/index.cjs', 'renderer/icon.png']) {
    expect(existsSync(join(folder, 'app/out', file)), file).toBe(true);
  }
  await expectToWork(join(folder, 'app'));
});

it('the npm tarball works where it is installed', { timeout: 300_000 }, async () => {
  const cwd = copyOfCheckout();
  const { stdout } = await execa('npm', ['pack', '--ignore-scripts', '--silent'], { cwd });
  const installed = await install(join(cwd, stdout));
  await expectToWork(installed);
  await expectLibraryToWork(join(installed, '../..'));
});

it('a git URL builds itself and works where it is installed', { timeout: 600_000 }, async () => {
  const cwd = copyOfCheckout();
  const git = execa({ cwd });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet --message test`;
  await expectToWork(await install(`git+${pathToFileURL(cwd).href}`));
});

it('says so on too old a Node', async () => {
  const pretend = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})';
  const launcher = join(INSTALLATION, 'bin/signalbox.js');
  expect(await execa(process.execPath, ['--import', pretend, launcher, '--version'], { reject: false })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('needs Node.js 24'),
  });
});
