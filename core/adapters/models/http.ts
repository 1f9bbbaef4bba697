import { once } from 'node:events';
import type { Agent, IncomingMessage } from 'node:http';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { isLoopback } from '#core/workspace/settings/endpoint.ts';

/** Long, because a local model on a processor can think for minutes before its first word. */
export const SILENCE_LIMIT_MS = 600_000;
const CONNECT_LIMIT_MS = 10_000;
const FAILURE_BODY_LIMIT = 64 * 1024;

/** An answer that is not a success. Redirects are among these: a key goes only where it was meant to. */
export class HttpFailure extends Error {
  readonly status: number;
  readonly headers: IncomingMessage['headers'];
  readonly body: string;

  constructor(response: IncomingMessage, body: string) {
    super(`HTTP ${response.statusCode}`);
    this.status = response.statusCode ?? 0;
    this.headers = response.headers;
    this.body = body;
  }
}

interface HttpRequest {
  headers: Record<string, string>;
  /** Its pieces are written as they are, with no copy. With no body, the request is a GET. */
  body?: readonly Uint8Array[];
  signal?: AbortSignal;
}

/** Keep-alive connections to model servers. `node:http` costs a third of what `fetch` does for each call. */
class Connections implements Disposable {
  readonly #core: Core;
  readonly #agents = new Map<string, Agent>();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Resolves once a successful answer begins. Aborting closes the connection, also later. */
  async send(address: string, { headers, body, signal }: HttpRequest): Promise<IncomingMessage> {
    const url = new URL(address);
    const http = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
    // Proxy variables come from the process alone, so that no folder's .env can route a key elsewhere.
    const agent =
      this.#agents.get(url.origin) ??
      new http.Agent({
        keepAlive: true,
        timeout: SILENCE_LIMIT_MS,
        proxyEnv: isLoopback(address) ? undefined : this.#core.env,
      });
    this.#agents.set(url.origin, agent);

    const request = http.request(url, { method: body ? 'POST' : 'GET', agent, headers, signal });
    let response: IncomingMessage | undefined;
    const giveUp = (code: string): unknown => (response ?? request).destroy(Object.assign(new Error(code), { code }));
    // Set for each request: a socket that is used again still has the short time that its server allowed it to idle.
    request.setTimeout(SILENCE_LIMIT_MS, () => giveUp('SILENCE'));
    request.on('socket', (socket) => {
      // The system would try an unreachable address for minutes.
      if (socket.connecting) setTimeout(() => socket.connecting && giveUp('ETIMEDOUT'), CONNECT_LIMIT_MS).unref();
    });
    if (body)
      request.setHeader(
        'content-length',
        body.reduce((total, piece) => total + piece.length, 0),
      );
    for (const piece of body ?? []) request.write(piece);
    // Once the answer has begun, its own stream reports the fault.
    request.on('error', () => {}).end();

    [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode! < 300) return response;
    throw new HttpFailure(response, await readText(response, FAILURE_BODY_LIMIT));
  }

  [Symbol.dispose](): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }
}

export const connectionsOf = service((core: Core) => new Connections(core));

/** The text of an answer, which is abandoned once it passes `limit` characters. */
export async function readText(response: IncomingMessage, limit: number): Promise<string> {
  let text = '';
  for await (const piece of response.setEncoding('utf8')) {
    text += piece;
    if (text.length > limit) break;
  }
  return text;
}
