import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startAuthority, visit } from '#core/adapters/oauth/testing/authority.ts';
import { askingServer } from '#core/adapters/tools/testing/asking-server.ts';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { calls, scenario, START, write } from '../testing/scenario.ts';

const program = (path, ...args) => ({ command: process.execPath, args: [join(import.meta.dirname, path), ...args] });
const asking = (...args) => program('../../adapters/tools/testing/asking-server.ts', ...args);

function using(server, tools, replies, files = {}) {
  const spec = { states: { work: { ...START, tools: { allow: tools.map((tool) => `s__${tool}`) } } } };
  return scenario(spec, [...replies, 'Done.'], {
    files: { '.mcp.json': JSON.stringify({ mcpServers: { s: server } }), ...files },
  });
}

/** The asking server over HTTP, in revision 2026-07-28 only. `guard` may answer in its place. */
async function hosted(guard = async () => false) {
  const handler = createMcpHandler(askingServer, { legacy: 'reject' });
  const { url } = await loopback(async (request, response) => {
    if (await guard(request, response, url)) return;
    const { method, headers } = request;
    const answer = await handler.fetch(
      new Request(url + request.url, { method, headers, body: method === 'POST' ? await buffer(request) : undefined }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const piece of answer.body ?? []) response.write(piece);
    response.end();
  });
  return { url: `${url}/mcp` };
}

describe("a server's question", () => {
  it.each([
    ['over stdio', () => asking()],
    ['over HTTP', hosted],
  ])('in revision 2026-07-28 %s waits in the inbox, and outlasts the server', async (_, server) => {
    const s = await using(await server(), ['book'], [calls('s__book'), calls('s__book')]);
    expect((await s.send()).pending).toMatchObject({ kind: 'server-question', ask: { message: 'For how many?' } });
    expect((await s.call('inbox.list', {})).items).toMatchObject([{ title: 's has a question' }]);
    await s.call('mcp.stop', { name: 's' });
    await expect(s.decide('accept', { values: { seats: 9 } })).rejects.toThrow('seats');
    await expect(s.decide('accept')).rejects.toThrow('seats');
    await s.decide('accept', { values: { seats: 4 } });
    expect((await s.decide('decline')).kind).toBe('completed');
    expect(await s.results()).toEqual(['Booked 4', 'Not booked']);
  });

  it('in an earlier revision is answered inside the open call', async () => {
    const s = await using(asking('serve'), ['book'], [calls('s__book')]);
    await s.send();
    expect((await s.decide('accept', { values: { seats: 2 } })).kind).toBe('completed');
    expect(await s.results()).toEqual(['Booked 2']);
  });

  it('whose open call was lost is not repeated unasked, and is not asked twice', async () => {
    const s = await using(asking('serve'), ['book'], [calls('s__book')]);
    await s.send();
    await s.call('mcp.stop', { name: 's' });
    expect((await s.decide('accept', { values: { seats: 3 } })).pending.kind).toBe('unknown-outcome');
    expect((await s.decide('retry')).kind).toBe('completed');
    expect(await s.results()).toEqual(['Booked 3']);
  });
});

it('signs in to a hosted server that it has never met, and again for a wider scope', async () => {
  const authority = await startAuthority();
  onTestFinished(authority.close);
  const server = await hosted(async (request, response, url) => {
    if (request.url === '/about')
      return response.end(JSON.stringify({ resource: `${url}/mcp`, authorization_servers: [authority.url] }));
    const scopes = await authority.scopesOf(request);
    const scope = request.headers['mcp-method'] === 'tools/call' ? 'orders.write' : 'orders.read';
    const challenge = `Bearer ${scopes ? 'error="insufficient_scope", ' : ''}scope="${scope}", resource_metadata="${url}/about"`;
    return !scopes?.includes(scope) && response.writeHead(scopes ? 403 : 401, { 'www-authenticate': challenge }).end();
  });
  const s = await using(server, ['book'], [calls('s__book')]);
  const account = { of: 'server', name: 's' };
  expect((await s.send()).pending).toMatchObject({ kind: 'sign-in', account });
  expect((await s.call('mcp.list', {})).servers).toMatchObject([{ signIn: 'needed' }]);
  for (const next of ['sign-in', 'server-question']) {
    expect(await visit((await s.call('connections.signIn', account)).url)).toContain('You are signed in');
    expect(await s.call('connections.signedIn', { ...account, wait: true })).toEqual({ sessions: 1 });
    expect((await s.call('inbox.list', {})).items).toMatchObject([{ kind: next }]);
  }
  await authority.revokeAccess();
  await s.decide('accept', { values: { seats: 2 } });
  expect(await s.results()).toEqual(['Booked 2']);
  expect((await s.call('cases.save', { session: 's', title: 'Kept' })).result.verdict).toEqual({
    status: 'passed',
    failures: [],
  });
});

it("lends a server the session's files, and takes in what it writes", async () => {
  const toml = `[tools.s__read_text_file]\npaths = { path = "read" }\n[tools.s__move_file]\npaths = { source = "remove", destination = "write" }`;
  const server = program('../../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js', '.');
  const move = calls('s__move_file', { source: 'a.txt', destination: '/scratchpad/out/b ж.txt' });
  const read = (path) => calls('s__read_text_file', { path });
  const s = await using(
    server,
    ['read_text_file', 'move_file'],
    [write('a.txt', 'mine'), move, read('scratchpad/out/b ж.txt'), read('own.txt')],
    { 'signalbox.toml': toml, 'own.txt': 'theirs' },
  );
  await s.send();
  const [, moved, ...texts] = await s.results();
  expect([moved.replaceAll('\\', '/'), texts]).toEqual([
    'Successfully moved a.txt to scratchpad/out/b ж.txt',
    ['mine', 'theirs'],
  ]);
  const changes = (await s.events('file.changed')).map(({ path, content }) => [path, content?.bytes]);
  expect(changes).toEqual([
    ['a.txt', 4],
    ['a.txt', undefined],
    ['scratchpad/out/b ж.txt', 4],
  ]);
  expect(readFileSync(s.path('scratchpad/out/b ж.txt'), 'utf8')).toBe('mine');
});
