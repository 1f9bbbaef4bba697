import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { RULES } from './provider-rules.ts';
import { apiOf, WIRE_FORMATS } from './wire-formats.ts';

/**
 * A model server on loopback. By its path, a request is answered as Chat Completions, Responses, Anthropic or Gemini,
 * and refused if that API would refuse it (`provider-rules.ts`). A model named as a current Claude thinks in every reply.
 *
 * `script` is a list of replies, used in order, or a function `(request, index) => reply`, which may be async.
 * A reply is one of:
 *
 * - `'text'`
 * - `{ text?, calls?: [{ name, args?, id?, signature? }], reasoning?, signature?, usage?, model?, truncated? }`.
 *   `finish` replaces the reason for the end, and `interleaved: true` has Claude think again before each call.
 *   `args` given as a string are sent as they are. `usage` is `{ inputTokens, outputTokens, cacheReadTokens? }`, or
 *   `null` for none. Add `cut: true` to drop the connection before the end, `endEarly: true` to end the stream there,
 *   `hang: true` to keep it open there, or `stream: false` to answer with plain JSON whatever was asked.
 * - `{ status, message?, body?, headers? }`, an HTTP failure. 429 and 5xx are retried, at once unless `headers` differ.
 * - `{ hang: true }`, no answer
 * - `{ events: [...] }`, exactly these server-sent events
 * - a function of the request that gives one of these
 *
 * `requests` holds each parsed body, with `path`, `headers` and `aborted` added. A list that runs out answers 400.
 * `models` is what `GET /models` lists. `env` has a failure tried again three times, and not for two minutes.
 */
export async function startMockModel(
  script = [],
  { models = [{ id: 'mock' }], key = 'sk-mock-0123456789abcdef', host = '127.0.0.1' } = {},
) {
  const queue = Array.isArray(script) ? [...script] : [];
  const otherwise = Array.isArray(script) ? { status: 400, message: 'The mock model has no reply left.' } : script;
  const requests = [];
  let callCount = 0;
  /** What each signature that was given out is bound to. */
  const signed = new Map();
  const sign = (prefix, signature = `signature-${signed.size}`) => {
    signed.set(signature, [...(signed.get(signature) ?? []), prefix]);
    return signature;
  };

  async function answer(incoming, response) {
    const { pathname: path } = new URL(incoming.url, 'http://mock');
    const body = incoming.method === 'POST' ? await json(incoming) : {};
    const request = { ...body, path, headers: incoming.headers, aborted: false };
    const index = requests.push(request) - 1;
    response.on('close', () => (request.aborted = !response.writableEnded));

    if (path.endsWith('/models') && models)
      return sendJson(response, 200, Array.isArray(models) ? { data: models } : models);
    const api = apiOf(path);
    RULES[api]?.(body, signed, path);
    let reply = queue.shift() ?? otherwise;
    if (typeof reply === 'function') reply = await reply(request, index);
    if (typeof reply === 'string') reply = { text: reply };
    if (reply.status) {
      const { status, message, headers } = reply;
      const body = reply.body ?? { error: { message: message ?? `Mock failure ${status}` } };
      return sendJson(response, status, body, headers ?? (status === 402 ? {} : { 'retry-after': '0' }));
    }
    if (reply.events) return sendEvents(response, reply.events, reply);
    if (reply.hang && !reply.text) return undefined;

    if (!api) return sendJson(response, 404, 'Not found');
    const { whole, events } = WIRE_FORMATS[api]({
      request: body,
      sign,
      text: '',
      reasoning: /claude-[a-z]+-5/.test(body.model) || body.thinking?.type === 'enabled' ? 'Let me think.' : undefined,
      usage: { inputTokens: 10, outputTokens: 5 },
      model: body.model,
      ...reply,
      calls: (reply.calls ?? []).map(({ args = {}, ...call }) => ({
        id: `call_${++callCount}`,
        args,
        input: typeof args === 'string' ? args : JSON.stringify(args),
        ...call,
      })),
    });
    if (!(reply.stream ?? (body.stream || path.includes(':stream')))) return sendJson(response, 200, whole);
    return sendEvents(
      response,
      reply.cut || reply.endEarly || reply.hang ? events.slice(0, Math.max(1, events.length - 2)) : events,
      reply,
    );
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => sendJson(response, 400, { error: { message: String(error) } }));
  });
  await once(server.listen(0, host), 'listening');
  const url = `http://${host}:${server.address().port}/v1`;
  const close = async () => {
    if (server.listening) await new Promise((closed) => server.close(closed).closeAllConnections());
  };
  return {
    url,
    server,
    env: { ARCHMAX_API_BASE_URL: url, ARCHMAX_API_KEY: key, ARCHMAX_MODEL: 'mock', SIGNALBOX_RETRY_SECONDS: '0' },
    requests,
    push: (...replies) => void queue.push(...replies),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

function sendEvents(response, events, { cut, hang }) {
  const text = events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (cut) response.write(text, () => response.destroy());
  else if (hang) response.write(text);
  else response.end(text);
}
