import { expect, it } from 'vitest';
import { withResultTexts } from './exact-results.ts';

const message = (content) =>
  `{"jsonrpc":"2.0","id":1,"result":{"content":${content},"structuredContent":{"é":9007199254740993}}}`;
const [BARE, TOLD] = ['[]', String.raw`[{"type":"text","text":"{\"é\":9007199254740993}"}]`].map(message);

it.each([
  ['application/json', BARE, TOLD],
  [
    'text/event-stream',
    `id: 1\r\ndata:${BARE}\r\n\r\ndata:${TOLD}\n\n`,
    `id: 1\r\ndata:${TOLD}\r\n\r\ndata:${TOLD}\n\n`,
  ],
])('gives a structured result its exact text in %s, however it is divided', async (type, body, expected) => {
  const bytes = ReadableStream.from([...Buffer.from(body)].map((byte) => Uint8Array.of(byte)));
  const response = await withResultTexts(async () => new Response(bytes, { headers: { 'content-type': type } }))('');
  expect([response.headers.get('content-type'), await response.text()]).toEqual([type, expected]);
});
