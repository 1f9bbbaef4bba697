import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { verdictStoreOf } from '#core/adapters/verdicts/store.ts';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { addEntry } from '#core/features/people/verdicts.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { artf, human, runtime } from '#core/verify/testing/declare.ts';
import { check, held, project, statesOf } from '#core/verify/testing/project.ts';
import { signalbox } from '../testing/signalbox.ts';
import { startServer } from './server.ts';

const FILES = { 'lib/index.artf': artf('lib', { test: check('lib') }), 'lib/a.txt': 'A' };
const SIGNED = { 'guide/index.artf': artf('guide', { read: human() }), 'guide/a.md': 'A guide' };

async function store() {
  const { core, call } = tempHost();
  const server = await startServer(core, 0);
  const close = () => server[Symbol.asyncDispose]();
  onTestFinished(close);
  const url = new URL(server.url).origin;
  const tokenFor = async (label, holder = { scopes: ['read', 'publish', 'human'] }) =>
    (await call('people.addToken', { label, ...holder })).token;
  /** The project on a machine of its own: another folder, and another state directory. */
  const machine = async (label, files, { holder, env } = {}) =>
    project(files, {
      env: { USER: label, ARTIFACTIZE_REMOTE: url, ARTIFACTIZE_REMOTE_TOKEN: await tokenFor(label, holder), ...env },
    });
  const ask = (token, method, path, body) =>
    fetch(`${url}/v1/${path}`, { method, headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
  const entryOf = async ({ requests: [{ key }] }) =>
    (await Array.fromAsync(verdictStoreOf(core).latest([key]), (json) => JSON.parse(json)))[0];
  return { core, call, url, close, tokenFor, machine, ask, entryOf };
}

const recordOf = (key, more) => ({
  schema: 2,
  key: key.repeat(64),
  evalDefHash: 'd',
  fingerprints: {},
  verdict: 'GREEN',
  profile: { kind: 'runtime' },
  evalId: 'a/b',
  runId: 'run-1',
  executionId: 'e1',
  startedAt: '2026-01-01T10:00:00Z',
  completedAt: '2026-01-01T10:00:00Z',
  ...more,
});

it('reuses in CI the verdict and the sign-off of another state directory, from the command line', async () => {
  const { url, tokenFor } = await store();
  const files = { ...SIGNED, 'lib/index.artf': artf('lib', { test: runtime() }) };
  const [laptop, ci] = [0, 1].map(() => ({ root: tempFolder(files), home: tempFolder() }));
  const json = async (args, where) => JSON.parse((await signalbox([...args, '--json'], where)).stdout);
  const { requests } = await json(['verify', '--all'], laptop);
  expect((await signalbox(['remote', 'status'], laptop)).exitCode).toBe(1);
  expect((await signalbox(['remote', 'login', url], { ...laptop, input: 'wrong' })).stderr).toContain('401');
  await signalbox(['remote', 'login', url], { ...laptop, input: `${await tokenFor('ada-laptop')}\n` });
  const { call } = project({}, { env: { USER: 'Ada', SIGNALBOX_HOME: laptop.home } }, undefined, laptop.root);
  await call('reviews.submit', {
    requestId: requests.find(({ evalId }) => evalId === 'guide/read').id,
    verdict: 'GREEN',
    claim: true,
  });
  expect(await call('remote.push', { dryRun: true })).toEqual({ pushed: 1, existing: 1, skipped: 0 });
  expect(await json(['remote', 'push'], laptop)).toEqual({ pushed: 1, existing: 1, skipped: 0 });

  const env = {
    CI: '1',
    ARTIFACTIZE_REMOTE: url,
    ARTIFACTIZE_REMOTE_TOKEN: await tokenFor('ci', { scopes: ['read'] }),
  };
  const { exitCode, stdout } = await signalbox(['verify', '--all'], { ...ci, env });
  expect(stdout).toContain('GREEN (reused from the team store: Ada, published by ada-laptop)');
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('executed 0')]);
});

describe('a Run', () => {
  it('publishes a summary with no command, output or path, and the status of another machine stores nothing', async () => {
    const { machine, entryOf } = await store();
    const [a, b] = [await machine('a', FILES), await machine('b', FILES)];
    const entry = await entryOf(await a.verify());
    expect(entry).toMatchObject({ publisher: 'a', artifactKinds: { lib: 'folder' }, result: { exitCode: 0 } });
    expect(JSON.stringify(entry)).not.toMatch(/stdout|appendFileSync|"cwd"/);
    expect((await b.status())['lib/test']).toMatchObject({
      state: 'PASS',
      reason: expect.stringContaining('published by a'),
    });
    expect(await b.call('artifacts.cacheList', {})).toEqual([]);
    expect([(await b.verify()).status, b.starts()]).toEqual(['GREEN', []]);
    expect(await b.call('remote.push', {})).toEqual({ pushed: 0, existing: 0, skipped: 1 });
  });

  it('takes the later verdict, and reads nothing when forced', async () => {
    const { machine, entryOf } = await store();
    const files = { 'lib/index.artf': artf('lib', { test: held('lib') }) };
    const [a, b] = [
      await machine('a', files),
      await machine('b', files, { env: { ARTIFACTIZE_REMOTE_SHARE: 'full' } }),
    ];
    a.release('lib', 0);
    b.release('lib', 1);
    await a.verify();
    expect(await entryOf(await b.verify({ force: true }))).toMatchObject({
      verdict: 'RED',
      execution: { provenance: { cwd: expect.stringMatching(/^\..lib$/) } },
    });
    expect([(await a.verify()).status, a.starts()]).toEqual(['RED', ['lib']]);
  });

  it('looks again before it executes, and publishes nothing that was speculated in vain', async () => {
    const { machine, entryOf } = await store();
    const files = {
      'lib/index.artf': artf('lib', { test: held('lib') }),
      'app/index.artf': artf('app', { test: check('app', { needs: ['lib'] }) }),
    };
    const [a, b, c] = [
      await machine('a', files),
      await machine('b', files),
      await machine('c', { ...files, 'lib/new': '' }),
    ];
    const slow = await b.start();
    await b.started('lib');
    a.release('lib');
    await a.verify();
    b.release('lib');
    expect([(await b.ended(slow)).status, b.starts()]).toEqual(['GREEN', ['lib']]);

    const vain = await c.start({ speculate: true });
    await c.started('app', 'lib');
    c.release('lib', 1);
    const { requests } = await c.ended(vain);
    const verdicts = requests.map(async (each) => [each.evalId, (await entryOf({ requests: [each] }))?.verdict]);
    expect(Object.fromEntries(await Promise.all(verdicts))).toEqual({
      'lib/test': 'RED',
    });
  });

  it('that waits for a person is settled by a sign-off on another machine', async () => {
    const { machine } = await store();
    const [a, b] = [await machine('a', SIGNED), await machine('b', SIGNED)];
    const waiting = await b.start();
    await b.reaches(waiting, { 'guide/read': 'WAITING_HUMAN' });
    const [{ id }] = (await a.verify({ unattended: true })).requests;
    await a.call('reviews.submit', { requestId: id, verdict: 'GREEN', claim: true });
    expect((await b.ended(waiting)).requests).toMatchObject([
      { status: 'GREEN', source: { madeBy: 'a, published by a' } },
    ]);
    expect(b.signOffs()).toEqual([]);
  });

  it.each([{ profile: { kind: 'runtime' } }, { evalDefHash: 'other' }, { fingerprints: { guide: 'other' } }])(
    'ignores a record with %j, and warns',
    async (forged) => {
      const { core, machine } = await store();
      const a = await machine('a', SIGNED);
      const { key, evalDefHash, fingerprints } = (await a.status())['guide/read'];
      await addEntry(
        core,
        recordOf('0', { key, evalDefHash, fingerprints, profile: { kind: 'human' }, ...forged }),
        'ci',
      );
      expect(await a.verify({ unattended: true })).toMatchObject({
        status: 'SIGNOFFS_PENDING',
        warnings: [expect.stringContaining('ignored')],
      });
    },
  );

  it('fails on a revoked token, also while it waits, and goes on with one warning through an outage', async () => {
    const { call, close, machine } = await store();
    const [a, b] = [await machine('a', SIGNED), await machine('b', FILES)];
    const waiting = await a.start();
    await a.reaches(waiting, { 'guide/read': 'WAITING_HUMAN' });
    await call('people.revokeToken', { label: 'a' });
    for (const run of [await a.ended(waiting), await a.verify()])
      expect(run).toMatchObject({ status: 'ERROR', error: expect.stringContaining('401') });
    await close();
    const run = await b.verify();
    expect([statesOf(run), run.warnings]).toEqual([
      { 'lib/test': 'GREEN' },
      [expect.stringContaining('cannot be reached')],
    ]);
    await expect(b.call('remote.push', {})).rejects.toThrow('cannot be reached');
  });

  it("sends a kept token to its own origin alone, and is not steered by a project's files", async () => {
    const { url, tokenFor } = await store();
    const a = project({ ...FILES, '.env': `ARTIFACTIZE_REMOTE=${url}\n` });
    expect(await a.call('remote.status', {})).toBeUndefined();
    await expect(a.call('remote.login', { url: 'http://store.example', token: 't' })).rejects.toThrow('https://');
    const token = await tokenFor('a');
    await a.call('remote.login', { url, token });
    expect(readFileSync(join(a.core.home, 'remote.json'), 'utf8')).not.toContain(token);
    const elsewhere = a.again({ env: { ARTIFACTIZE_REMOTE: url.replace('127.0.0.1', 'localhost') } });
    await expect(elsewhere.call('remote.status', {})).rejects.toThrow('no token');
    await a.call('remote.logout', {});
    expect(await a.call('remote.status', {})).toBeUndefined();
  });
});

describe('the store', () => {
  it('keeps each execution once, gives the last completed, and purges a publisher', async () => {
    const { ask, call, tokenFor } = await store();
    const [a, b] = [await tokenFor('a'), await tokenFor('b')];
    const put = async (token, record) => (await ask(token, 'PUT', `entries/${'1'.repeat(64)}`, record)).status;
    const later = recordOf('1', {
      executionId: 'e2',
      verdict: 'RED',
      completedAt: '2026-01-01T09:00:00-02:00',
      publisher: 'root',
      novel: 1,
    });
    expect([await put(b, later), await put(a, recordOf('1')), await put(a, recordOf('1'))]).toEqual([201, 201, 200]);
    const lookUp = async () =>
      (await (await ask(a, 'POST', 'lookup', { keys: ['1', '2'].map((key) => key.repeat(64)) })).json()).entries;
    expect(await lookUp()).toMatchObject([{ verdict: 'RED', publisher: 'b', novel: 1 }]);
    expect(await call('people.revokeToken', { label: 'b', purge: true })).toEqual({ purged: 1 });
    expect(await lookUp()).toMatchObject([{ verdict: 'GREEN' }]);

    const ci = await tokenFor('ci', { role: 'operator' });
    expect(await put(ci, recordOf('1', { profile: { kind: 'human' } }))).toBe(403);
    for (const bad of [
      recordOf('2'),
      recordOf('1', { schema: 1 }),
      recordOf('1', { completedAt: '2999-01-01T00:00:00Z' }),
      'text',
    ])
      expect(await put(a, bad)).toBe(400);
    expect(await put(a, recordOf('1', { result: { text: 'x'.repeat(300_000) } }))).toBe(413);
    expect((await ask(a, 'POST', 'lookup', { keys: Array(1001).fill('1'.repeat(64)) })).status).toBe(400);
  });
});
