import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import which from 'which';
import { scenario, START } from '#core/engine/testing/scenario.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

const ONE_STATE = { states: { work: START } };
// Windows has no SIGTERM, and lets nobody move a folder that a process works in.
const onPosix = it.skipIf(process.platform === 'win32');

async function served(root, env) {
  const server = signalbox(['serve', '--port', '0'], { root, env, home: tempFolder() });
  onTestFinished(() => void server.kill('SIGKILL'));
  const url = new URL((await once(createInterface(server.stdout), 'line'))[0]);
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}`, 'content-type': 'application/json' };
  return { server, ask: (path, init) => fetch(url.origin + path, { headers, ...init }) };
}

onPosix('serve gives metrics for a token, and on SIGTERM answers who waits before it ends', async () => {
  const { promise: reply, resolve } = Promise.withResolvers();
  const s = await scenario(ONE_STATE, () => reply);
  const { server, ask } = await served(s.root, s.model.env);
  const start = () => ask('/api/v1/workflows/main/sessions?wait=30', { method: 'POST', body: '{"message":"Go."}' });
  const waiting = start();
  await expect.poll(() => s.model.requests.length).toBe(1);
  expect((await ask('/metrics', { headers: {} })).status).toBe(401);
  expect(await (await ask('/metrics')).text()).toContain('signalbox_slots_used 1\n');

  server.kill('SIGTERM');
  await expect.poll(async () => (await ask('/healthz')).status).toBe(503);
  expect((await start()).status).toBe(503);
  resolve('Done.');
  expect(await (await waiting).text()).toContain('"reply":"Done."');
  expect(await server).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('"message":"Session completed"') });
});

onPosix('serve fails when its folder has gone', async () => {
  const root = tempFolder();
  const { server } = await served(root);
  renameSync(root, join(tempFolder(), 'moved'));
  expect(await server).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('was moved, deleted') });
});

it('lists, resumes, cancels, exports, backs up and prunes many sessions', async () => {
  const s = await scenario(ONE_STATE, (_, index) => (index < 3 ? { status: 401 } : 'Done.'));
  for (const session of ['a', 'b/c', 'd']) await s.send({ session });
  await s.core.close();
  const [home, out] = [tempFolder(), tempFolder()];
  const cli = (...args) => signalbox(args, { root: s.root, home, env: s.model.env });
  const ids = async (...args) => JSON.parse((await cli(...args, '--json')).stdout).map(({ sessionId }) => sessionId);

  expect((await cli('resume', 'a', '--all')).exitCode).toBe(2);
  expect(await ids('cancel', 'd')).toEqual(['d']);
  expect(await ids('resume', '--status', 'failed')).toEqual(['a', 'b/c']);
  expect(await ids('sessions', '--status', 'failed,running')).toEqual(['d']);
  expect(await cli('move', 'a')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('Only a parked') });
  await cli('export', '--status', 'completed', '--out', out);
  expect(readdirSync(out)).toEqual(['a.json', expect.stringMatching(/^b-c-\w+\.json$/)]);
  await cli('backup', join(out, 'all.db'));
  expect((await cli('prune', '--sessions', '--older-than', '0s')).stdout).toBe('Deleted 3 session(s).');
  expect((await cli('restore', '--force', join(out, 'all.db'))).stdout).toContain('Restored');
  expect(await ids('sessions')).toHaveLength(3);
});

it.skipIf(!which.sync('systemd-analyze', { nothrow: true }))(
  'has a unit in the manual that systemd accepts',
  async () => {
    const page = readFileSync(join(import.meta.dirname, '../docs/operating.md'), 'utf8');
    const folder = tempFolder({ 'signalbox.service': /```ini\n(.*?)```/s.exec(page)[1] });
    const { all } = await execa('systemd-analyze', ['verify', join(folder, 'signalbox.service')], { all: true });
    expect(all).not.toContain('signalbox.service');
  },
);
