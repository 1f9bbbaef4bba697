import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { storeOf } from '#core/adapters/automation/store.ts';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { folderWithAutomation } from './testing/folder.ts';

const TOKEN = 'token-0123456789abcdef';
const HOOK = '[webhooks."new order"]\nworkflow = "job"\nmax_bytes = 500\n';
const hooked = (more = '', options = {}) =>
  folderWithAutomation(`${HOOK}token_env = "HOOK"\n${more}`, { env: { HOOK: TOKEN }, ...options });

async function post(url, body, headers = {}, method = 'POST') {
  const sent = request(url, { method, agent: false, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  const [response] = await once(sent.end(typeof body === 'string' ? body : JSON.stringify(body)), 'response');
  return { status: response.statusCode, ...(await json(response)) };
}

it("starts one session for each idempotency key, with the body's variables", async () => {
  const app = await (await hooked()).start();
  const { url } = await app.binding();
  const key = { 'idempotency-key': 'order-7' };
  const answers = await Promise.all([1, 2, 3].map(() => post(url, { order_id: 7 }, key)));
  expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 200, 202]);
  expect((await post(url, { order_id: 8 }, key)).status).toBe(409);

  const [{ session }] = await app.settled('completed');
  expect(answers.map(({ sessionId }) => sessionId)).toEqual([session, session, session]);
  expect(loadSession(app.workspace, session).variables.get('order_id')).toMatchObject({ value: 7, locked: true });
});

it('stores a request that has to wait with its secrets masked', async () => {
  const app = await (await hooked('', { files: { 'workflows/job/workflow.yaml': 'broken: [' } })).start();
  await post((await app.binding()).url, { echoed: TOKEN });
  const { request: stored } = await storeOf(app.workspace).sql.first('SELECT request FROM firings');
  expect(JSON.parse(stored).variables).toEqual({ echoed: expect.stringMatching(/^\[redacted:HOOK:\w+\]$/) });
});

it('refuses what is not a proper request, and starts nothing', async () => {
  const app = await (await hooked()).start();
  const { url } = await app.binding();
  const refusals = [
    [401, url, {}, { authorization: 'Bearer wrong' }],
    [401, `${url}?token=${TOKEN}`, {}, { authorization: '' }],
    [401, `${url}s`, {}],
    [403, url, {}, { host: 'pages.example' }],
    [403, url, {}, { origin: 'null' }],
    [405, url, {}, {}, 'PUT'],
    [413, url, { text: 'x'.repeat(500) }],
    [413, url, { text: 'x'.repeat(500) }, { 'transfer-encoding': 'chunked' }],
    [400, url, '{"a":'],
    [400, url, [1]],
    [400, url, { orderId: 1 }],
    [400, url, `{"a":${'['.repeat(200)}${']'.repeat(200)}}`],
  ];
  for (const [status, ...sent] of refusals)
    expect(await post(...sent), JSON.stringify(sent)).toMatchObject({ status, error: expect.any(String) });
  await app.settled();
});

it('accepts no token until one is made, and then only the latest', async () => {
  const app = await (await folderWithAutomation(HOOK)).start();
  const { url, problem } = await app.binding();
  expect(problem).toContain('no token');
  const statusWith = async (token) => (await post(url, {}, { authorization: `Bearer ${token}` })).status;
  expect(await statusWith('')).toBe(401);
  const [old, latest] = [
    await app.call('automation.newToken', { name: 'new order' }),
    await app.call('automation.newToken', { name: 'new order' }),
  ];
  expect([await statusWith(old), await statusWith(latest)]).toEqual([401, 202]);
});

it('holds a port only while a webhook is configured, and hands it to the next process', async () => {
  const { start, root } = await hooked();
  const [first, second] = [await start(), await start()];
  const { url } = await second.binding();
  await first.core.close();
  await second.look();
  expect((await post(url, {})).status).toBe(202);

  writeFiles(root, { 'signalbox.toml': '' });
  await second.look();
  await expect(post(url, {})).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});

it('says when its port is taken', async () => {
  const { start, root, mock } = await hooked();
  writeFiles(root, { 'signalbox.toml': `webhook_port = ${new URL(mock.url).port}\n${HOOK}` });
  expect((await (await start()).binding()).problem).toContain('another program is using it');
});

it('gives firings for one conversation to its session in order, while it is not running', async () => {
  const first = Promise.withResolvers();
  const { start, mock } = await hooked('trigger = "ticket"\nvariable = "ticket"', {
    script: [() => first.promise, 'Two.', 'Three.'],
  });
  const app = await start();
  const { url } = await app.binding();
  for (const text of ['one', 'two', 'three']) expect((await post(url, { id: 'T-1', text })).sessionId).toBe('T-1');
  await app.settled('waiting', 'waiting', 'running');
  first.resolve('One.');
  await app.settled('completed', 'completed', 'completed');
  expect(mock.requests.map(({ messages }) => messages.at(-1).content)).toEqual(['one', 'two', 'three']);
});

it.each([
  ['a new session', ''],
  ['a conversation', 'trigger = "ticket"\nvariable = "ticket"'],
])('does not repeat a firing for %s after a crash just before it was marked as started', async (_, more) => {
  const { start, mock } = await hooked(more);
  const crashed = await start();
  // The store is left as a process that died at that point leaves it.
  await storeOf(crashed.workspace).sql.run(
    'CREATE TRIGGER crash BEFORE UPDATE OF state ON firings BEGIN SELECT RAISE(IGNORE); END',
  );
  await post((await crashed.binding()).url, { id: 'T-1', text: 'Hello' });
  await expect.poll(() => crashed.sessions()).toMatchObject([{ status: 'completed' }]);
  await storeOf(crashed.workspace).sql.run('DROP TRIGGER crash');
  expect((await crashed.binding()).firings).toMatchObject([{ state: 'waiting' }]);
  await crashed.core.close();

  await (await start()).settled('completed');
  expect(mock.requests).toHaveLength(1);
});

it.each([
  ['a firing with the same words as an input that came after it', '', 2],
  ['no firing that release 0.1.0 had passed on when it died', ', seq = 0', 1],
])('passes on %s', async (_, more, requests) => {
  const { start, mock } = await hooked('trigger = "ticket"\nvariable = "ticket"');
  const app = await start();
  await post((await app.binding()).url, { id: 'T-1', text: 'Hello' });
  await app.settled('completed');
  const store = storeOf(app.workspace);
  const request = JSON.stringify({ workflow: 'job', trigger: 'manual', message: 'Hello' });
  const firing = { ...(await app.binding()).firings[0], id: 'other', request };
  await Promise.all([
    store.addFirings([firing]),
    store.sql.run(`UPDATE firings SET owner = 'dead'${more} WHERE id = 'other'`),
  ]);
  await app.settled('completed', 'completed');
  expect(mock.requests).toHaveLength(requests);
});
