import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as LaterClient } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { artf, human, runtime } from '#core/verify/testing/declare.ts';
import { signalbox } from '../testing/signalbox.ts';
import { Pager } from './pages.ts';

const LIMIT = 64 * 1024;
const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));

async function connect(root, env = {}) {
  const home = tempFolder();
  const client = new Client({ name: 'test', version: '1' });
  // Called for any line on stdout that is not protocol.
  const strays = [];
  client.onerror = (error) => strays.push(error);
  const args = [join(INSTALLATION, 'bin/signalbox.js'), 'mcp', '--root', root];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { SIGNALBOX_HOME: home, ...env } }),
  );
  onTestFinished(async () => {
    await client.close();
    expect(strays).toEqual([]);
  });
  async function call(name, args = {}) {
    const result = await client.callTool({ name, arguments: args });
    expect(bytesOf(result)).toBeLessThan(LIMIT);
    return result.isError ? { failure: result.content[0].text } : result.structuredContent;
  }
  return { client, call, home };
}

function samples(files = {}) {
  const root = tempFolder();
  copySamples(root);
  writeFiles(root, files);
  return root;
}

it('validates, and runs cases only by replay', async () => {
  const model = await mockModel(['Hello.']);
  const root = samples({
    'workflows/new/workflow.yaml':
      'states:\n  a:\n    triggers: { manual: }\n    after: { verify: shoq }\nextensions: { hooks: [verify] }',
    'workflows/new/tests/a.test.yaml': 'title: A\ndescription: A.\nsteps: [{ send: Go. }]',
  });
  const { client, call } = await connect(root, { ARCHMAX_API_BASE_URL: model.url, ARCHMAX_MODEL: 'mock' });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['validate', 'run', 'test', 'verify', 'status', 'logs', 'next_page']);

  expect(await call('validate', { workflow: 'clean-csv' })).toMatchObject({ valid: true, diagnostics: [] });
  const all = await call('validate');
  expect(all).toMatchObject({ valid: false, errors: 1 });
  expect(all.diagnostics).toContainEqual(expect.objectContaining({ line: 4, suggestion: 'shop' }));
  expect((await call('validate', { workflow: 'clean-cvs' })).failure).toContain('clean-csv');

  expect(await call('test', { workflow: 'fix-delivery-fee' })).toMatchObject({ passed: 1, failed: 0 });
  expect((await call('test', { workflow: 'new' })).cases[0].failures[0]).toContain('to replay');
  expect((await call('test', { workflow: 'new', mode: 'live' })).failure).toContain('mode');
  expect(model.requests).toEqual([]);
});

it('runs a session up to a decision or a sign-off, and no message gets it past either', async () => {
  const { call } = await connect(samples());
  for (const [workflow, status, kind] of [
    ['approve-invoice', 'awaiting_decision', 'decision'],
    ['fix-delivery-fee', 'awaiting_input', 'sign-off'],
  ]) {
    const { sessionId, ...parked } = await call('run', { workflow, message: 'Go.', recording: 'demo' });
    expect(parked).toMatchObject({ status, pending: { kind } });
    const still = { status, state: parked.state, pending: { kind } };
    expect(await call('run', { workflow, session: sessionId, message: 'Approved.', trigger: 'approve' })).toMatchObject(
      still,
    );
    expect(await call('status', { sessionId })).toMatchObject(still);
    const { events } = await call('logs', { sessionId, search: 'refusal', tail: 1 });
    expect(events).toMatchObject([{ type: 'call.finished', status: 'refused' }]);
  }
});

it('verifies, says what failed and why, pages a long log, and leaves sign-offs to a person', async () => {
  const check = `for (let n = 1; n <= 300; n++) console.log(n + ' "ж"'.repeat(200)); process.exitCode = require('fs').existsSync('fixed') ? 0 : 3`;
  const root = tempFolder({ 'app/index.artf': artf('app', { check: runtime(check), approve: human() }) });
  const { call, home } = await connect(root);
  const red = await call('verify');
  expect(red).toMatchObject({
    status: 'RED',
    evals: [{ evalId: 'app/check', reason: expect.stringContaining('code 3') }, {}],
  });

  const pages = [await call('logs', { requestId: red.evals[0].requestId, start: 101 })];
  while (pages.at(-1).nextCursor) pages.push(await call('next_page', { cursor: pages.at(-1).nextCursor }));
  expect(pages.length).toBeGreaterThan(5);
  expect(pages.flatMap(({ lines }) => lines.map(({ number }) => number))).toEqual(
    Array.from({ length: 200 }, (_, n) => 101 + n),
  );

  writeFiles(root, { 'app/fixed': '' });
  expect((await call('status', { selector: 'app' })).evals).toContainEqual(
    expect.objectContaining({ evalId: 'app/check', state: 'STALE', changes: 'changed: +fixed' }),
  );
  const { runId } = await call('verify', { selector: 'app', waitSeconds: 0 });
  const pending = await call('status', { runId });
  expect(pending).toMatchObject({
    status: 'SIGNOFFS_PENDING',
    evals: [{ evalId: 'app/approve' }, { status: 'GREEN' }],
  });
  for (const words of [['claim'], ['submit', '--verdict', 'GREEN']])
    expect((await signalbox(['request', ...words, pending.evals[0].requestId], { root, home })).exitCode).toBe(0);
  expect(await call('verify')).toMatchObject({ status: 'GREEN', evals: [{ reused: true }, { reused: true }] });
});

it('answers at once when only a blocking sign-off is left', async () => {
  const root = tempFolder({ 'app/index.artf': artf('app', { approve: { ...human(), gate: 'blocking' } }) });
  const { call } = await connect(root);
  expect(await call('verify', { waitSeconds: 3600 })).toMatchObject({
    status: 'RUNNING',
    evals: [{ status: 'WAITING_HUMAN' }],
  });
});

it('stops its evals and exits with 0 when stdin closes', async () => {
  const linger = `require('fs').writeFileSync('../pid', String(process.pid)); setInterval(() => {}, 1000)`;
  const root = tempFolder({ 'app/index.artf': artf('app', { linger: runtime(linger) }) });
  const server = signalbox(['mcp'], { root });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'ping' });
  await once(server.stdout, 'data');
  send({ id: 2, method: 'tools/call', params: { name: 'verify', arguments: {} } });
  const pid = () => existsSync(join(root, 'pid')) && Number(readFileSync(join(root, 'pid'), 'utf8'));
  await expect.poll(pid).toBeTruthy();
  server.stdin.end();
  expect(await server).toMatchObject({ exitCode: 0, stderr: '', stdout: '{"result":{},"jsonrpc":"2.0","id":1}' });
  expect(() => process.kill(pid(), 0)).toThrow('ESRCH');
});

it('pages any answer within the limit, and leaves no item out', () => {
  const text = fc.tuple(fc.constantFrom('a', '"', '\0', '😀'), fc.nat(40_000)).map(([unit, n]) => unit.repeat(n));
  const value = fc.oneof(
    text,
    fc.dictionary(text, text, { maxKeys: 2 }),
    fc.nat(5000).map((length) => Array.from({ length }, (_, n) => ({ n }))),
  );
  fc.assert(
    fc.property(value, fc.array(value, { maxLength: 6 }), (fact, items) => {
      const pager = new Pager();
      const pages = [pager.first({ facts: { fact }, list: ['items', items] })];
      while (pages.at(-1).nextCursor) pages.push(pager.first(pager.rest(pages.at(-1).nextCursor)));
      for (const page of pages) expect(bytesOf([page, JSON.stringify(page)])).toBeLessThan(LIMIT - 1024);
      expect(pages.flatMap((page) => page.items)).toHaveLength(items.length);
    }),
    { seed: 7, numRuns: 25 },
  );
});

it('serves a client of revision 2026-07-28 too', async () => {
  const client = new LaterClient(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  const args = [join(INSTALLATION, 'bin/signalbox.js'), 'mcp', '--root', tempFolder()];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { SIGNALBOX_HOME: tempFolder() } }),
  );
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('validate');
});
