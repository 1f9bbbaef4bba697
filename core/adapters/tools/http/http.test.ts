import { text as readText } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { companyNetwork } from '#core/platform/network/testing/company.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { contextIn } from '../testing/context.ts';
import { loopback } from '../testing/loopback.ts';
import { httpRequestTool } from './request-tool.ts';

const request = (args, context, options) =>
  httpRequestTool.run(args, contextIn(tempWorkspace({}, options).workspace, context));

/** Answers with the `status` and the redirect `to` of the query, and keeps what it was sent. */
async function server() {
  const seen = [];
  const { url } = await loopback(async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url, url);
    seen.push({ method: incoming.method, path: pathname, headers: incoming.headers, body: await readText(incoming) });
    const location = searchParams.get('to');
    response.writeHead(Number(searchParams.get('status') ?? 200), {
      'content-type': 'application/json',
      'set-cookie': 'session=1',
      ...(location !== null && { location }),
    });
    response.end('{"id":12345678901234567890}');
  });
  return { url, seen };
}

it('sends a request, and gives a JSON body as it came', async () => {
  const { url, seen } = await server();
  expect(await request({ url, method: 'POST', headers: { 'X-N': 1, Host: 'other' }, body: { a: 'ж' } })).toEqual({
    text: `{"status":200,"url":"${url}/","headers":{"content-type":"application/json"},"body":{"id":12345678901234567890}}`,
  });
  expect(seen).toMatchObject([
    {
      method: 'POST',
      body: '{"a":"ж"}',
      headers: { 'x-n': '1', 'content-type': 'application/json', host: new URL(url).host },
    },
  ]);
  expect(await request({ url: `${url}/?status=500` })).toEqual({
    isError: true,
    text: expect.stringContaining('"status":500'),
  });
});

it('may repeat only GET and HEAD', () => {
  const methods = [undefined, 'GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];
  expect(methods.filter((method) => httpRequestTool.repeatable({ method }))).toEqual([undefined, 'GET', 'HEAD']);
});

it('sends nothing for bad arguments', async () => {
  const { url, seen } = await server();
  for (const args of [
    {},
    { url: 'data:,text' },
    { url: url.replace('//', '//user:word@') },
    { url, method: 'delete' },
    { url, body: 'text' },
    { url, method: 'POST', headers: { a: 'b\r\nc: d' } },
    { url, method: 'POST', body: 'x'.repeat(6e6) },
  ]) {
    expect((await request(args)).isError).toBe(true);
  }
  expect(seen).toEqual([]);
});

it.each([
  ['application/json;charset=ISO-8859-15', '{"city":"Besan\xE7on \xA4"}', { city: 'Besançon €' }],
  ['text/plain; charset="Shift_JIS"', '\x93\x8C\x8B\x9E', '東京'],
  ['text/csv; charset=utf-16le', '\xFF\xFEa\0', 'a'],
  ['text/xml', '<?xml version="1.0" encoding="latin1"?>\xE9', '<?xml version="1.0" encoding="latin1"?>é'],
  ['application/json', '\xEF\xBB\xBF[]', []],
  ['text/plain; charset=none', 'plain', 'plain'],
  ['application/pdf; charset=utf-8', '%PDF-1.4 text only', expect.stringContaining('binary data')],
  ['application/octet-stream', '\xE2\xE3\xCF\xD3', expect.stringContaining('binary data')],
])('reads a body of %s', async (type, bytes, body) => {
  const { url } = await loopback((_, response) =>
    response.writeHead(200, { 'content-type': type }).end(bytes, 'latin1'),
  );
  expect(JSON.parse((await request({ url })).text).body).toEqual(body);
});

it.each([
  ['HEAD', 200, 'gzip'],
  ['HEAD', 200, 'br'],
  ['DELETE', 204, 'gzip'],
])('takes an empty answer to %s that claims to be packed', async (method, status, encoding) => {
  const { url } = await loopback((_, response) => response.writeHead(status, { 'content-encoding': encoding }).end());
  expect(JSON.parse((await request({ url, method })).text)).toMatchObject({ status, body: '' });
});

it('goes through a proxy to a server with a private authority', async () => {
  const { url, env } = await companyNetwork((_, response) => response.end('Inside'));
  expect(JSON.parse((await request({ url }, {}, { env })).text).body).toBe('Inside');
});

describe('redirects', () => {
  it('asks about each one, as the request that it would make', async () => {
    const { url, seen } = await server();
    const refusalOf = vi.fn((args) => (args.url === `${url}/closed` ? 'Not granted.' : undefined));
    const second = '/next?status=302&to=/closed';
    const args = { url: `${url}/?status=303&to=${encodeURIComponent(second)}`, method: 'POST', body: 'a' };
    expect(await request(args, { refusalOf })).toEqual({
      isError: true,
      text: expect.stringMatching(/was received.*Not granted/),
    });
    expect(refusalOf.mock.calls).toEqual([
      [{ url: url + second, method: 'GET' }],
      [{ url: `${url}/closed`, method: 'GET' }],
    ]);
    expect(seen.map(({ method, path, body }) => [method, path, body])).toEqual([
      ['POST', '/', 'a'],
      ['GET', '/next', ''],
    ]);
  });

  it('keeps credentials within their origin', async () => {
    const [own, other] = [await server(), await server()];
    const headers = { Authorization: 'a', Cookie: 'b', 'X-Api-Key': 'c', Accept: 'text/plain' };
    const onward = encodeURIComponent(`/?status=307&to=${other.url}`);
    await request({ url: `${own.url}/?status=307&to=${onward}`, method: 'PUT', body: 'kept', headers });
    expect(own.seen[1].headers).toMatchObject({ authorization: 'a', cookie: 'b', 'x-api-key': 'c' });
    expect(other.seen).toMatchObject([{ method: 'PUT', body: 'kept', headers: { accept: 'text/plain' } }]);
    expect(Object.keys(other.seen[0].headers).join()).not.toMatch(/authorization|cookie|key/);
  });

  it('stops a loop, and at another scheme', async () => {
    const { url, seen } = await server();
    expect((await request({ url: `${url}/?status=302&to=` })).text).toContain('more than 5');
    expect(seen).toHaveLength(6);
    expect((await request({ url: `${url}/?status=302&to=data:,text` })).text).toContain('not to a plain http');
  });
});

describe('failures', () => {
  it('knows that a refused connection had no effect', async () => {
    const { url, close } = await loopback(() => {});
    await close();
    expect(await request({ url, method: 'POST' })).toEqual({
      isError: true,
      text: expect.stringContaining('ECONNREFUSED'),
    });
  });

  it('does not know the outcome of a POST whose connection drops', async () => {
    const { url } = await loopback((incoming) => incoming.socket.destroy());
    await expect(request({ url, method: 'POST' })).rejects.toMatchObject({ code: 'outcome-unknown' });
    expect((await request({ url })).isError).toBe(true);
  });

  it('does not know the outcome of a POST that times out', async () => {
    const clock = new AbortController();
    const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(clock.signal);
    onTestFinished(() => timeout.mockRestore());
    const { url } = await loopback(() => clock.abort());
    await expect(request({ url, method: 'POST' })).rejects.toMatchObject({ code: 'outcome-unknown' });
  });

  it('stops reading an endless body', async () => {
    const { url } = await loopback((_, response) => {
      const more = () => response.write(Buffer.alloc(2 ** 20, 'x'));
      response.on('drain', more);
      more();
    });
    expect(await request({ url, method: 'POST' })).toEqual({
      isError: true,
      text: expect.stringMatching(/answered 200.*over/),
    });
  });
});
