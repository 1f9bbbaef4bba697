import { text as readText } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { companyNetwork } from '#core/platform/network/testing/company.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { contextIn } from '../testing/context.ts';
import { loopback } from '../testing/loopback.ts';
import { mended } from './messages.ts';
import { mcpOf } from './servers.ts';

function open(entry, options) {
  const { workspace } = tempWorkspace({ '.mcp.json': JSON.stringify({ mcpServers: { s: entry } }) }, options);
  const tools = () => mcpOf(workspace).tools('s');
  return {
    tools,
    use: async (name) => (await tools()).find((tool) => tool.name === `s__${name}`).run({}, contextIn(workspace)),
  };
}

/** A server of revision 2025-06-18 that is written by hand. `onCall` gives a result's JSON, or answers by itself. */
const handWritten = (tools, onCall) => async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method } = JSON.parse(await readText(request));
  if (id === undefined) return response.writeHead(202).end();
  const greeting = {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 's', version: '1' },
    instructions: null,
  };
  const known = { initialize: greeting, 'tools/list': { tools, nextCursor: null } }[method];
  if (!known && method !== 'tools/call') return response.writeHead(500).end();
  const result = known ? JSON.stringify(known) : onCall(response);
  if (typeof result === 'string')
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(`{"jsonrpc":"2.0","id":${id},"result":${result},"error":null}`);
};
const serving = async (...given) => ({ url: (await loopback(handWritten(...given))).url });
const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });

describe('a result', () => {
  const text = (value) => ({ type: 'text', text: value });

  it.each([
    [{ content: [text('2 orders')], structuredContent: { orders: [1, 2] } }, '2 orders\n{"orders":[1,2]}'],
    [{ content: '2 orders', structuredContent: { orders: [1, 2] } }, '2 orders\n{"orders":[1,2]}'],
    [{ content: [text('{ "b": 1, "a": 2 }')], structuredContent: { a: 2, b: 1 } }, '{ "b": 1, "a": 2 }'],
    [{ content: [text('7')], structuredContent: { result: '7' } }, '7'],
    [{ content: [text('a'), text('b')], structuredContent: { result: ['a', 'b'] } }, 'a\nb'],
    [
      { content: [{ ...text('Sent'), annotations: null }], isError: null, _meta: null, structuredContent: null },
      'Sent',
    ],
    [
      {
        content: [
          { type: 'chart', points: [1] },
          { type: 'audio', mimeType: 'audio/wav', data: '?' },
        ],
      },
      '{"type":"chart","points":[1]}\n[audio/wav data, not shown]',
    ],
    [{ content: null }, ''],
    [null, ''],
  ])('%j reaches the agent', async (result, expected) => {
    expect(await open(await serving([tool('a')], () => JSON.stringify(result))).use('a')).toEqual({ text: expected });
  });

  it('keeps the digits of a long id, however its stream is divided', async () => {
    const { use } = open(
      await serving([tool('a')], (response) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        for (const byte of Buffer.from(
          'data: {"jsonrpc":"2.0","id":2,"result":{"structuredContent":{"é":9007199254740993}}}\r\n\r\n',
        ))
          response.write(Uint8Array.of(byte));
        response.end();
      }),
    );
    expect(await use('a')).toEqual({ text: '{"é":9007199254740993}' });
  });
});

it('keeps every tool of a list, whatever is odd about one', async () => {
  const byId = { properties: { id: { type: 'string' }, v: { const: 1 } }, required: ['id', 'v'] };
  const byName = { properties: { name: { type: 'string' }, v: { const: 2 } }, required: ['name', 'v'] };
  const listed = [
    tool('any', { inputSchema: { type: 'object', properties: { any: true, never: false }, required: null } }),
    tool('either', { inputSchema: { anyOf: [byId, byName] } }),
    tool('bare', { description: null, annotations: null, inputSchema: null, outputSchema: { type: 'nonsense' } }),
    { description: 'It has no name.' },
  ];
  const { tools, use } = open(await serving(listed, () => '{"content":[]}'));
  expect((await tools()).map(({ inputSchema }) => inputSchema)).toEqual([
    { type: 'object', properties: { any: {} } },
    {
      type: 'object',
      properties: { ...byId.properties, ...byName.properties, v: { anyOf: [{ const: 1 }, { const: 2 }] } },
      description: 'Give one of these sets: (id, v) or (name, v).',
      required: ['v'],
    },
    { type: 'object', properties: {} },
  ]);
  expect(await use('bare')).toEqual({ text: '' });
});

it('survives a schema that includes itself', () => {
  const inputSchema = { anyOf: [{ $ref: '#/$defs/a' }], $defs: { a: { anyOf: [{ $ref: '#/$defs/a' }] } } };
  expect(
    JSON.parse(mended(JSON.stringify({ id: 1, result: { tools: [{ name: 'a', inputSchema }] } }))).result.tools,
  ).toHaveLength(1);
});

it.each(['end', 'destroy'])('does not wait for an answer whose stream has met its %s', async (how) => {
  const drop = (response) =>
    void response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n', () => response[how]());
  await expect(open(await serving([tool('a')], drop)).use('a')).rejects.toMatchObject({
    code: 'outcome-unknown',
    message: expect.stringContaining('dropped'),
  });
});

it('needs no person for a tool that only reads and has timed out', async () => {
  const { use } = open({
    ...(await serving(
      [tool('reads', { annotations: { readOnlyHint: true } }), tool('sets', { annotations: { idempotentHint: true } })],
      () => {},
    )),
    timeoutMs: 20,
  });
  await expect(use('reads')).rejects.toMatchObject({ code: 'outcome-unknown' });
  await expect(use('sets')).rejects.toMatchObject({ code: 'needs-checking' });
});

it.each(['y\n', '{"level":30}\n', 'x'])('gives up on a program that floods its output with %j', async (line) => {
  const flood = `const more = () => process.stdout.write(${JSON.stringify(line)}.repeat(1e5), more); more()`;
  await expect(open({ command: process.execPath, args: ['-e', flood] }).tools()).rejects.toThrow(
    /could not start: it (wrote|sent)/,
  );
});

it('reaches a server through a proxy and a private authority', async () => {
  const { url, env } = await companyNetwork(handWritten([tool('a')], () => '{"content":"Inside"}'));
  expect(await open({ url }, { env }).use('a')).toEqual({ text: 'Inside' });
});
