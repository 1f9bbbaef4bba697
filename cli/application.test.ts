import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

const onPosix = it.skipIf(process.platform === 'win32');
const firstLine = async (child) => (await once(createInterface(child.stdout), 'line'))[0];

onPosix.each(['SIGINT', 'SIGTERM'])(
  'serve prints its address first, logs no token, and ends cleanly on %s',
  async (signal) => {
    const home = tempFolder();
    const server = signalbox(['serve', '--port', '0'], { root: tempFolder(), home });
    const url = await firstLine(server);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{64}$/);
    expect((await fetch(url)).status).toBe(200);
    server.kill(signal);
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

onPosix('open hands the folder to the desktop app', async () => {
  const root = tempFolder({ app: '#!/bin/sh\nprintf "%s|" "$@" > partial && mv partial arguments\n', 'a b/file': '' });
  chmodSync(join(root, 'app'), 0o755);
  const { exitCode } = await signalbox(['open', 'a b'], {
    root,
    env: { SIGNALBOX_APP: join(root, 'app'), DISPLAY: ':0' },
  });
  expect(exitCode).toBe(0);
  await expect.poll(() => existsSync(join(root, 'arguments'))).toBe(true);
  expect(readFileSync(join(root, 'arguments'), 'utf8')).toBe(`${join(root, 'a b')}|`);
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

it('init copies the samples, and then refuses to touch them', async () => {
  const root = tempFolder();
  expect(await signalbox(['init', 'new'], { root })).toMatchObject({ exitCode: 0 });
  expect(await signalbox(['validate', '--all', '--root', 'new'], { root })).toMatchObject({ exitCode: 0 });
  expect(await signalbox(['init', 'new'], { root })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('exists already, so nothing was copied'),
  });
});
