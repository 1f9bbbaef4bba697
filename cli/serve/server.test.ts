import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { callerOf } from '#core/api/dispatcher.ts';
import { contractSuite } from '#core/api/testing/contract-suite.ts';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { socketTransport } from '#renderer/shared/api/socket.ts';
import { startServer } from './server.ts';

async function serving() {
  const { core } = tempHost();
  const server = await startServer(core, 0);
  onTestFinished(() => server[Symbol.asyncDispose]());
  const { host, port, searchParams } = new URL(server.url);
  return { core, host, port: Number(port), api: `ws://${host}/api`, token: searchParams.get('token') };
}

/** The window's own transport, which stops reconnecting with the test. */
function transportTo({ api, token }, onState = () => {}) {
  const sockets = [];
  let isOver = false;
  onTestFinished(() => void (isOver = true));
  const Tracked = function (...args) {
    return isOver ? {} : sockets[sockets.push(new WebSocket(...args).on('error', () => {})) - 1];
  };
  vi.stubGlobal('WebSocket', Object.assign(Tracked, { OPEN: WebSocket.OPEN }));
  return { sockets, ...socketTransport(api, token, onState) };
}

describe('over the WebSocket', () => contractSuite(async () => transportTo(await serving())));

it('fails a call that a dropped connection cut off, and connects again', async () => {
  const states = [];
  const transport = transportTo(await serving(), (state) => states.push(state));
  const info = () => transport.call({ method: 'app.info', input: {} });
  await info();
  const cutOff = info();
  await Promise.resolve();
  transport.sockets[0].terminate();
  expect(await cutOff).toMatchObject({ error: { code: 'disconnected' } });
  await expect.poll(() => states).toEqual(['open', 'lost', 'open']);
  expect(await info()).toMatchObject({ ok: true });
});

it('has a new token at each start, which a tab that was open works out', async () => {
  const { core } = tempHost();
  const first = await startServer(core, 0);
  const { host, port, searchParams } = new URL(first.url);
  const [api, token] = [`ws://${host}/api`, searchParams.get('token')];
  const transport = transportTo({ api, token });
  const info = () => transport.call({ method: 'app.info', input: {} });
  await info();
  await first[Symbol.asyncDispose]();
  await using _second = await startServer(core, Number(port));
  await expect.poll(info).toMatchObject({ ok: true });
  const [error] = await once(new WebSocket(api, ['signalbox', token]), 'error');
  expect(error.message).toContain('401');
});

it.each([
  ['no token', () => [[], {}], 401],
  ['a wrong token', () => [['signalbox', 'wrong'], {}], 401],
  ['another origin', (token) => [['signalbox', token], { origin: 'http://127.0.0.1:1' }], 403],
  ['another host name', (token) => [['signalbox', token], { headers: { host: 'rebound.test' } }], 403],
])('refuses a socket with %s', async (_, argsFor, status) => {
  const { api, token } = await serving();
  const [error] = await once(new WebSocket(api, ...argsFor(token)), 'error');
  expect(error.message).toContain(String(status));
});

it('closes a socket that sends nonsense, and serves on', async () => {
  const server = await serving();
  const socket = new WebSocket(server.api, ['signalbox', server.token]);
  await once(socket, 'open');
  socket.send('{');
  expect((await once(socket, 'close'))[0]).toBe(1007);
  expect(await transportTo(server).call({ method: 'app.info', input: {} })).toMatchObject({ ok: true });
});

it("serves the window's files under a strict policy, and no other file", async () => {
  const { port } = await serving();
  const get = async (path, headers) =>
    (await once(request({ host: '127.0.0.1', port, path, headers }).end(), 'response'))[0].resume();
  expect((await get('/')).headers).toMatchObject({
    'content-type': 'text/html',
    'content-security-policy': expect.stringContaining("default-src 'none'; script-src 'self';"),
  });
  for (const path of ['/../../package.json', '/%2e%2e/main/cli.cjs', '/..\\main\\cli.cjs', '/assets', '//']) {
    expect([400, 404], path).toContain((await get(path)).statusCode);
  }
  expect((await get('/', { host: 'rebound.test' })).statusCode).toBe(403);
});

it('says when its port is taken', async () => {
  const { core, port } = await serving();
  await expect(startServer(core, port)).rejects.toThrow(`Port ${port} is in use`);
});

describe('tokens', () => {
  const me = ({ host }, token) => fetch(`http://${host}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } });

  it('stand for a person or a role, and nothing else lets a request in', async () => {
    const server = await serving();
    const call = callerOf(server.core);
    const { route } = await call('people.add', { name: 'Ada', role: 'approver', groups: ['finance'] });
    const ada = await call('people.addToken', { label: 'phone', person: 'ada' });
    const ci = await call('people.addToken', { label: 'ci', role: 'operator' });
    expect(await (await me(server, ada.token)).json()).toEqual({
      kind: 'person',
      name: 'Ada',
      role: 'approver',
      groups: ['finance'],
      signedInBy: 'token',
    });
    expect(await (await me(server, ci.token)).json()).toMatchObject({ kind: 'program', name: 'token:ci' });
    expect(await (await me(server, server.token)).json()).toMatchObject({ kind: 'owner' });
    for (const other of ['', 'wrong', route.split('/').at(-1)]) expect((await me(server, other)).status).toBe(401);
  });

  it.each([
    ['people.revokeToken', { label: 'phone' }],
    ['people.remove', { name: 'Ada' }],
    ['people.change', { name: 'Ada', role: 'approver' }],
  ])('lose their open connections on %s in another process', async (method, input) => {
    const server = await serving();
    const { call } = tempHost({ SIGNALBOX_HOME: server.core.home });
    await call('people.add', { name: 'Ada', role: 'admin' });
    const { token } = await call('people.addToken', { label: 'phone', person: 'Ada' });
    const socket = new WebSocket(server.api, ['signalbox', token]);
    const heard = [];
    socket.on('message', (data) => heard.push(JSON.parse(data)));
    await once(socket, 'open');
    await call(method, input);
    await once(socket, 'close');
    expect(heard.filter((message) => 'key' in message)).toEqual([]);
    expect((await me(server, token)).status).toBe(method === 'people.change' ? 200 : 401);
  });
});
