import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { pressCtrlC } from './testing/ctrl-c.ts';
import { signalbox } from './testing/signalbox.ts';

const firstLine = async (child) => (await once(createInterface(child.stdout), 'line'))[0];

it.for(['Ctrl-C', 'SIGTERM'])(
  'serve prints its address first, logs no token, and ends cleanly on %s',
  async (how, { skip }) => {
    skip(how === 'SIGTERM' && process.platform === 'win32', 'Windows has no SIGTERM');
    const home = tempFolder();
    const server = signalbox(['serve', '--port', '0'], { root: tempFolder(), home });
    const url = await firstLine(server);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{64}$/);
    expect((await fetch(url)).status).toBe(200);
    if (how === 'SIGTERM') server.kill(how);
    else await pressCtrlC(server);
    const { exitCode, stderr } = await server;
    expect(exitCode).toBe(0);
    expect(stderr + readFileSync(join(home, 'logs/signalbox.log'), 'utf8')).not.toContain(url.split('=')[1]);
  },
);

it('serve names a missing folder and a wrong port', async () => {
  const root = tempFolder();
  expect(await signalbox(['serve', '--port', '0', '--root', 'gone'], { root })).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: `error: There is no folder at ${join(root, 'gone')}.`,
  });
  expect(await signalbox(['serve', '--port', '70000'], { root })).toMatchObject({ exitCode: 2 });
});

it.skipIf(process.platform !== 'linux')(
  'npm start says that there is no display, and serves a copy of the sample',
  async () => {
    const home = tempFolder();
    const start = execa(process.execPath, ['scripts/start.ts'], { env: { SIGNALBOX_HOME: home }, extendEnv: false });
    expect((await fetch(await firstLine(start))).status).toBe(200);
    start.kill();
    expect((await start).stderr).toMatch(/^There is no display, so the app is served/);
    expect(readdirSync(home)).toContain('Sample');
  },
);

it('open hands the folder to the desktop app, which outlives the command', async () => {
  // Node.js stands in for the app. Given a folder, it runs the index.js there.
  const app = `const fs = require('fs');
    setInterval(() => {
      if (!fs.existsSync('command-ended')) return;
      fs.writeFileSync('partial', process.argv.slice(1).join('|'));
      fs.renameSync('partial', 'arguments');
      process.exit();
    }, 20);`;
  const root = tempFolder({ 'a b/index.js': app });
  const env = { SIGNALBOX_APP: process.execPath, DISPLAY: ':0' };
  const { exitCode } = await signalbox(['open', 'a b', '--trust'], { root, env });
  writeFiles(root, { 'command-ended': '' });
  expect(exitCode).toBe(0);
  await expect.poll(() => existsSync(join(root, 'arguments'))).toBe(true);
  expect(readFileSync(join(root, 'arguments'), 'utf8')).toBe(`${join(root, 'a b')}|--trust`);
});

it('doctor warns of a missing model, and checks declarations only with --repo', async () => {
  const options = { root: tempFolder({ 'index.artf': 'nmae = "a"' }), home: tempFolder() };
  expect(await signalbox(['doctor'], options)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/warning +Model/),
  });
  expect(await signalbox(['doctor', '--repo', '.'], options)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/error +Declarations +index\.artf:1/),
  });
});

it('doctor reports each thing that is broken', async () => {
  const root = tempFolder({
    'workflows/bad/workflow.yaml': 'states: [',
    '.mcp.json': '{ "mcpServers": { "notes": { "command": "no-such-program" } } }',
  });
  const { stdout } = await signalbox(['doctor', '--json'], { root, home: tempFolder({ 'app.json': '{' }) });
  const broken = JSON.parse(stdout).checks.filter(({ status }) => status === 'error');
  expect(broken.map(({ check }) => check)).toEqual(['State directory', 'Workflows', 'MCP servers']);
});

it('takes the options of every command before its name, even a folder that is named as a command', async () => {
  const root = tempFolder({ 'run/index.artf': 'name = "a"\nbasis = true' });
  const { stdout } = await signalbox(['--root', 'run', '--json', 'verify', '--all'], { root, home: tempFolder() });
  expect(JSON.parse(stdout)).toMatchObject({ status: 'GREEN', repoPath: join(root, 'run') });
});

it('init copies the samples, and then refuses to touch them', async () => {
  const root = tempFolder();
  expect(await signalbox(['init', 'new'], { root })).toMatchObject({ exitCode: 0 });
  expect(await signalbox(['validate', '--all', '--root', 'new'], { root })).toMatchObject({ exitCode: 0 });
  expect(await signalbox(['init', 'new'], { root })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('exists already, so nothing was copied'),
  });
});
