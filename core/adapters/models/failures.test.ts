import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { sendToModel } from './http.ts';
import { clientOf, KEY, mockModel } from './testing/clients.ts';

describe('a failed call', () => {
  it.each([
    [
      { status: 401, message: `Incorrect API key provided: ${KEY}` },
      'authentication',
      /refused the key.*\[redacted\].*Check the key/,
      1,
    ],
    [{ status: 400, body: [{ error: { message: 'API key not valid.' } }] }, 'authentication', /API key not valid/, 1],
    [{ status: 402 }, 'quota', /out of credit/, 1],
    [{ status: 429, body: { error: { code: 'insufficient_quota' } } }, 'quota', /plan and billing/, 1],
    [{ status: 429 }, 'rate-limit', /limiting the rate/, 4],
    [{ status: 429, headers: { 'retry-after': '3600' } }, 'rate-limit', /Try again in 3600 s/, 1],
    [{ status: 503, body: '<html>Bad gateway</html>' }, 'transient', /trouble \(HTTP 503\)\. Try/, 4],
    [{ status: 400, message: "This model's maximum context length is 8192" }, 'context-overflow', /does not fit/, 1],
    [{ status: 400, body: { error: 'gemma does not support tools' } }, 'provider-error', /cannot call tools/, 1],
    [{ status: 404, message: 'model "lama" not found' }, 'provider-error', /does not have that model/, 1],
    [{ status: 404, body: '404 page not found' }, 'provider-error', /usually ends in \/v1/, 1],
    [{ status: 200, body: '<!doctype html>' }, 'provider-error', /a web page, not an API/, 1],
    [{ status: 200, body: { hello: 'world' } }, 'provider-error', /could not be read/, 1],
    [{ status: 200, body: { error: { message: 'No credits', code: 402 } } }, 'quota', /No credits/, 1],
    [{ events: [{ error: { message: 'Bad\u001b[2J schema', code: 400 } }] }, 'provider-error', /"Bad \[2J schema"/, 1],
  ])('explains %j as %s', async (reply, code, message, attempts) => {
    const { mock, ask } = await clientOf(() => reply);
    const failure = await ask().catch((error) => error);
    expect(failure).toMatchObject({ name: 'SignalboxError', code, message: expect.stringMatching(message) });
    expect(failure.message).toContain(mock.url);
    expect(failure.message).not.toContain(KEY);
    expect(mock.requests).toHaveLength(attempts);
  });

  it.each([
    ['anthropic', { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }],
    [
      'openai-responses',
      {
        type: 'error',
        sequence_number: 1,
        error: { type: 'server_error', code: 'server_error', message: 'Overloaded' },
      },
    ],
    ['compatible', { error: { message: 'Overloaded' } }],
  ])('is retried when %s reports trouble inside the stream', async (protocol, event) => {
    const { ask } = await clientOf([{ events: [event] }, 'Hi'], { protocol });
    const retries = [];
    expect((await ask({}, { onRetry: (retry) => retries.push(retry) })).message.text).toBe('Hi');
    expect(retries).toMatchObject([{ code: 'transient', message: expect.stringContaining('"Overloaded"') }]);
  });

  it.each([
    [{ 'retry-after': '30' }, undefined],
    [{ 'retry-after-ms': '30000' }, undefined],
    [{}, { error: { details: [{ retryDelay: '30s' }] } }],
  ])('waits as long as %j %j asks, and an abort ends the wait', async (headers, body) => {
    const { mock, ask } = await clientOf([{ status: 429, headers, body }, 'Too soon']);
    const stop = new AbortController();
    const onRetry = ({ waitMs }) => setImmediate(() => stop.abort(new Error(`Waiting ${waitMs}`)));
    await expect(ask({}, { signal: stop.signal, onRetry })).rejects.toThrow('Waiting 30000');
    expect(mock.requests).toHaveLength(1);
  });

  it('says that nothing is listening when the server is down', async () => {
    const { mock, ask } = await clientOf();
    await mock.close();
    await expect(ask()).rejects.toThrow(`Cannot reach ${mock.url}: nothing is listening there.`);
  });

  it('suggests http:// to someone who typed https://', async () => {
    const { url } = await mockModel();
    await expect((await clientOf([], { baseUrl: url.replace('http', 'https') })).ask()).rejects.toThrow(
      'start with http://',
    );
  });

  it('never follows a redirect with the key', async () => {
    const elsewhere = await mockModel(['Hi']);
    const { ask } = await clientOf([{ status: 307, headers: { location: `${elsewhere.url}/chat/completions` } }]);
    await expect(ask()).rejects.toThrow('redirects to another address');
    expect(elsewhere.requests).toEqual([]);
  });
});

it("goes through the process's proxy, except to this machine", async () => {
  const proxied = [];
  const proxy = createServer((request, response) => response.end(String(proxied.push(request.url))));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const { core } = tempWorkspace({}, { env: { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` } });
  const mock = await mockModel();

  // The test's own server under a spelling that does not count as loopback, so that no other host is ever named.
  const remote = `${mock.url.replace('127.0.0.1', '[::ffff:7f00:1]')}/models`;
  for (const url of [remote, `${mock.url}/models`]) (await sendToModel(core, url, { headers: {} })).resume();
  expect(proxied).toEqual([remote]);
  expect(mock.requests).toHaveLength(1);
});
