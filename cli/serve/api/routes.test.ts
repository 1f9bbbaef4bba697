import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createParser } from 'eventsource-parser';
import { execa } from 'execa';
import { Webhook } from 'standardwebhooks';
import { generateApi } from 'swagger-typescript-api';
import { expect, it, onTestFinished } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { startPostReceiver } from '#core/adapters/notify/testing/receivers.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { hostWorkspace } from '#core/features/hosting/hosting.ts';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { followUpOf } from '#core/features/notify/follow-up.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { artf, runtime } from '#core/verify/testing/declare.ts';
import { startServer } from '../server.ts';

const SECRET = `whsec_${btoa('a secret of thirty-two bytes here')}`;
const FILES = {
  'workflows/chat/workflow.yaml': 'states: { talk: { triggers: { manual: } } }',
  'workflows/quote/workflow.yaml': `runtime: { version: '3' }
states:
  price:
    type: code
    script: scripts/price.js
    triggers:
      manual:
        requires: [{ name: seats, type: integer, maximum: 40 }, { name: sheet, type: file }]
        returns: [{ name: total, type: number }]
`,
  'workflows/quote/scripts/price.js':
    'export default async ({ variables, tools }) => { await tools.archmax_set_variables({ variables: { total: variables.seats * 2.5 } }); };',
  'workflows/gate/workflow.yaml': `states:
  draft: { triggers: { manual: }, transitions: [{ to: review, description: Ready. }] }
  review: { type: human, evidence: [scratchpad/a.txt], transitions: [{ to: done, description: Fine. }] }
  done: {}
`,
};
const tool = (name, args) => ({ calls: [{ name, args }] });
const TO_REVIEW = [
  tool('write_file', { file_path: 'scratchpad/a.txt', content: `draft ${SECRET}` }),
  tool('archmax_advance', { to: 'review', reason: 'Ready.' }),
  'Please review.',
];

async function serving(script = () => 'Done.', files = {}, from = {}) {
  const mock = await mockModel(script);
  const { core, call } = tempHost({ ...mock.env, CALLBACK_SECRET: SECRET });
  const { root } = await hostWorkspace(core, from.root ?? tempFolder({ ...FILES, ...files }), { trusted: true });
  const server = await startServer(core, 0);
  onTestFinished(() => server[Symbol.asyncDispose]());
  const { origin, searchParams } = new URL(server.url);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  const raw = (path, init = {}) =>
    fetch(`${origin}/api/v1${path}`, { ...init, headers: { ...headers, ...init.headers } });
  async function ask(path, body, more = {}) {
    const text = typeof body === 'string' || body instanceof FormData ? body : JSON.stringify(body);
    const response = await raw(path, { method: body ? 'POST' : 'GET', body: text, headers: more });
    return Object.assign(parseJson(await response.text()), { http: response.status });
  }
  return { core, call, root, mock, origin, headers, raw, ask };
}

it('is driven by a client that is generated from openapi.json, with the types of each trigger', async () => {
  const { raw, headers } = await serving();
  const folder = tempFolder({
    'package.json': '{ "type": "module" }',
    'tsconfig.json': '{ "compilerOptions": { "strict": true, "module": "nodenext", "types": [] } }',
    'use.ts': `import { Api } from './client.js';
      const api = new Api({ baseApiParams: { headers: ${JSON.stringify(headers)} } });
      const files = { sheet: { name: 'a.csv', base64: btoa('a,b') } };
      const { data } = await api.workflows.startQuoteManual({ variables: { seats: 4 }, files }, { wait: 30 });
      const total: number | undefined = data.variables.total?.value;
      // @ts-expect-error The trigger requires an integer.
      const refused = await api.workflows.startQuoteManual({ variables: { seats: 'x' }, files }).catch(({ error }) => error);
      const { sessions } = (await api.sessions.listSessions({ workflow: 'quote' })).data;
      const { path } = (await api.sessions.listFiles(data.sessionId)).data.files[0];
      const text = await (await api.sessions.getFile(data.sessionId, path)).text();
      console.log(JSON.stringify([total, refused.code, sessions.map(({ status }) => status), text]));`,
  });
  const input = join(folder, 'openapi.json');
  writeFileSync(input, await (await raw('/openapi.json')).text());
  await generateApi({ input, output: folder, fileName: 'client.ts', silent: true });
  await execa(process.execPath, [join(INSTALLATION, 'node_modules/typescript/bin/tsc'), '-p', folder]);
  const { stdout } = await execa(process.execPath, [join(folder, 'use.js')]);
  expect(JSON.parse(stdout)).toEqual([10, 'invalid-variable', ['completed'], 'a,b']);
});

it('takes a key once, keeps it through a refusal, and keeps callers and long integers apart', async () => {
  const { ask, call, mock } = await serving();
  const start = (body, more = {}) => ask('/workflows/chat/sessions?wait=30', body, { 'idempotency-key': 'k', ...more });
  expect(await start({ variables: { Bad: 1 } })).toMatchObject({ http: 400, code: 'invalid-variable' });
  const body = '{"message": "Hi", "variables": {"id": 9007199254740993}}';
  const [first, ...repeats] = await Promise.all([1, 2, 3].map(() => start(body)));
  expect(first).toMatchObject({
    http: 200,
    kind: 'completed',
    reply: 'Done.',
    variables: { id: { value: 9007199254740993n } },
  });
  expect(repeats).toEqual([first, first]);
  expect(await start(body.replace('993', '992'))).toMatchObject({ http: 409, code: 'key-reused' });
  expect(mock.requests).toHaveLength(1);

  const { token } = await call('people.addToken', { label: 'erp', role: 'operator' });
  expect((await start(body, { authorization: `Bearer ${token}` })).sessionId).not.toBe(first.sessionId);
  expect((await ask('/sessions?limit=1&offset=1')).sessions).toMatchObject([{ sessionId: first.sessionId }]);
});

it('takes a form with a file, in the served folder whichever was opened since', async () => {
  const { ask, core } = await serving();
  core.open(tempFolder());
  const form = new FormData();
  form.set('variables', '{"seats": 2}');
  form.set('sheet', new File(['a,b'], 'März.csv'));
  expect((await ask('/workflows/quote/sessions?wait=30', form)).variables).toMatchObject({
    total: { value: 5 },
    sheet: { value: 'scratchpad/attachments/März.csv' },
  });
});

it('refuses with a status and a reason', async () => {
  const { ask, call, origin } = await serving();
  const { token } = await call('people.addToken', { label: 'phone', role: 'approver' });
  const refusals = [
    [401, '/sessions', undefined, { authorization: '' }],
    [403, '/workflows/chat/sessions', {}, { authorization: `Bearer ${token}` }],
    [403, '/openapi.json', undefined, { authorization: `Bearer ${token}` }],
    [404, '/workflows/chap/sessions', {}],
    [404, '/workflows/..%2Fworkflows%2Fchat/sessions', {}],
    [404, '/workflows/chat/triggers/other', {}],
    [404, '/sessions/none/events'],
    [404, '/sessions/none/messages', {}],
    [404, '/inbox/none'],
    [404, `/evidence/${'0'.repeat(64)}`],
    [404, '/runs/none'],
    [400, '/workflows/chat/sessions', '{"a":'],
    [400, '/workflows/chat/sessions', { mesage: 'Hi' }],
    [400, '/workflows/chat/sessions?wait=soon', {}],
    [400, '/workflows/chat/sessions', { files: { a: { name: 'a', base64: 'not base64' } } }],
    [400, '/workflows/chat/sessions', { callback: `${origin}/done` }],
    [400, '/workflows/quote/sessions', { variables: { seats: 41 } }],
    [413, '/workflows/chat/sessions', ' '.repeat(2 ** 24 + 1)],
  ];
  for (const [http, ...sent] of refusals)
    expect(await ask(...sent), sent[0]).toMatchObject({ http, error: expect.any(String), code: expect.any(String) });
  expect((await ask('/sessions')).sessions).toEqual([]);
  expect(await (await fetch(`${origin}/healthz`)).json()).toEqual({ status: 'ok' });
});

it('answers 202 while a session runs, and tells a waiting caller that it was cancelled', async () => {
  const { ask, mock } = await serving(() => new Promise(() => {}));
  const start = (wait) => ask(`/workflows/chat/sessions?wait=${wait}`, { session: `a/${wait}` });
  expect(await start(0.05)).toMatchObject({ http: 202, sessionId: 'a/0.05', status: 'running' });
  const waiting = start(30);
  await expect.poll(() => mock.requests).toHaveLength(2);
  const cancelled = { http: 200, kind: 'failed', exit: { code: 'turn-cancelled' } };
  expect(await ask('/sessions/a%2F30/cancel', {})).toMatchObject(cancelled);
  expect(await waiting).toMatchObject(cancelled);
});

it('delivers once, and resumes a turn that failed', async () => {
  const { ask, mock } = await serving([tool('archmax_wait', { reason: 'For payment.' }), 'Waiting.', { status: 400 }]);
  expect(await ask('/workflows/chat/sessions?wait=30', { session: 's' })).toMatchObject({
    kind: 'parked',
    reply: 'Waiting.',
  });
  const deliver = () => ask('/sessions/s/deliveries?wait=30', { trigger: 'paid' }, { 'idempotency-key': 'k' });
  for (const _ of [1, 2]) expect(await deliver()).toMatchObject({ kind: 'failed', disposition: 'deliver' });
  mock.push('Paid.', 'Welcome.');
  expect(await ask('/sessions/s/resume?wait=30', {})).toMatchObject({ kind: 'completed', reply: 'Paid.' });
  expect(await ask('/sessions/s/messages?wait=30', { message: 'Thanks' })).toMatchObject({ reply: 'Welcome.' });
});

it('streams events through a park, goes on from any of them, and shows the inbox and files without secrets', async () => {
  const { ask, raw, call } = await serving([...TO_REVIEW, 'Shipped.']);
  const { pending } = await ask('/workflows/gate/sessions?wait=30', { session: 's' });
  async function eventsIn(response) {
    const events = [];
    createParser({ onEvent: ({ id, data }) => events.push({ ...JSON.parse(data), id }) }).feed(await response.text());
    return events;
  }
  const live = await raw('/sessions/s/events');

  expect((await ask('/inbox')).items).toMatchObject([{ id: pending.id, choices: [{ to: 'done' }] }]);
  const { evidence } = await ask(`/inbox/${pending.id}`);
  for (const path of [`/evidence/${evidence[0].hash}`, '/sessions/s/files/scratchpad/a.txt'])
    expect(await (await raw(path)).text(), path).toMatch(/^draft \[redacted/);
  expect((await ask('/sessions/s/files/..%2F..%2Fsignalbox.toml')).http).toBe(404);
  await call('sessions.decide', { session: 's', to: 'done' });

  const events = await eventsIn(live);
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(['state-enter', 'decided', 'agent-text']));
  expect(JSON.stringify(events)).not.toContain(SECRET);
  const after = ({ id }) => raw('/sessions/s/events', { headers: { 'last-event-id': id } });
  for (const [index, event] of events.slice(0, -1).entries())
    expect(await eventsIn(await after(event))).toEqual(events.slice(index + 1));
  expect((await after(events.at(-1))).status).toBe(204);
});

it('posts a signed callback when the turn ends, in another process too, and only below a listed address', async () => {
  const receiver = await startPostReceiver();
  const toml = `[callbacks.erp]\nurl = "${receiver.url}/done"\nsecret_env = "CALLBACK_SECRET"`;
  const first = await serving(TO_REVIEW, { 'signalbox.toml': toml });
  const start = (path) =>
    first.ask('/workflows/gate/sessions?wait=30', { session: 's', callback: receiver.url + path });
  for (const path of ['/other', '/done/../other', '/doner']) expect((await start(path)).http).toBe(400);
  expect((await start('/done/7?a=1')).kind).toBe('parked');
  await first.core.close();

  const second = await serving(['Shipped.'], {}, first);
  await second.call('sessions.decide', { session: 's', to: 'done' });
  await expect.poll(() => receiver.posts).toHaveLength(1);
  const [{ path, body, headers }] = receiver.posts;
  expect([path, new Webhook(SECRET).verify(body, headers)]).toMatchObject([
    '/done/7?a=1',
    { type: 'session.completed', data: { sessionId: 's', reply: 'Shipped.' } },
  ]);
});

it('holds a callback back through an outage, and a repeated request gets how the turn ended in the end', async () => {
  const receiver = await startPostReceiver();
  let reply = { status: 503 };
  const toml = `[callbacks.erp]\nurl = "${receiver.url}"\nsecret_env = "CALLBACK_SECRET"`;
  const { ask, core } = await serving(() => reply, { 'signalbox.toml': toml });
  const start = () =>
    ask('/workflows/chat/sessions?wait=30', { session: 's', callback: receiver.url }, { 'idempotency-key': 'k' });
  expect((await start()).kind).toBe('failed');
  expect((await ask('/sessions/s')).stop).toHaveProperty('retryAt');
  await followUpOf(core.current).lookNow();
  reply = 'Back.';
  await ask('/sessions/s/resume?wait=30', {});
  await expect.poll(() => receiver.posts.map(({ json }) => json.type)).toEqual(['session.completed']);
  expect((await start()).reply).toBe('Back.');
});

it('verifies', async () => {
  const { ask } = await serving(undefined, { 'lib/index.artf': artf('lib', { runs: runtime() }) });
  expect((await ask('/artifacts')).satisfied).toBe(false);
  const { id, status } = await ask('/runs?wait=30', { artifact: 'lib' });
  expect(status).toBe('GREEN');
  expect(await ask(`/runs/${id}`)).toMatchObject({ requests: [{ evalId: 'lib/runs' }] });
  expect(await ask('/runs')).toMatchObject({ runs: [{ id }] });
  expect((await ask('/artifacts')).satisfied).toBe(true);
});

it('decides under the same rules as the inbox', async () => {
  const toml = '[decisions."gate.review"]\napprovals = 2\nnot_starter = true\neditable = ["amount"]';
  const { call, ask } = await serving([...TO_REVIEW, 'Paid.'], { 'signalbox.toml': toml });
  const as = {};
  for (const name of ['sam', 'ana', 'ben']) {
    await call('people.add', { name, role: name === 'sam' ? 'operator' : 'approver' });
    as[name] = { authorization: `Bearer ${(await call('people.addToken', { label: name, person: name })).token}` };
  }
  const { pending } = await ask('/workflows/gate/sessions?wait=30', { variables: { amount: 7200 } }, as.sam);
  const decide = (name, body) => ask(`/inbox/${pending.id}/decision`, { to: 'done', ...body }, as[name]);
  expect(await decide('sam')).toMatchObject({ http: 403 });
  expect(await decide('ana', { by: 'ben' })).toMatchObject({ http: 400 });
  expect(await decide('ana', { evidence: [] })).toMatchObject({ http: 409, code: 'evidence-changed' });
  expect(await decide('ana')).toMatchObject({ http: 200, status: 'waiting', approvedBy: ['ana'], approvalsNeeded: 2 });
  expect(await decide('ben', { set: { amount: 7000 } })).toMatchObject({ status: 'waiting', approvedBy: ['ben'] });
  expect(await decide('ana')).toMatchObject({ http: 200, status: 'decided' });
  expect(await decide('ana')).toMatchObject({ http: 409, code: 'already-decided' });
});
