import type { IncomingMessage } from 'node:http';
import { networkOf, type Outgoing } from '#core/platform/network/network.ts';
import { readUpTo } from '#core/platform/network/read-up-to.ts';
import type { Core } from '#core/workspace/core.ts';

/** Long, because a local model on a processor can think for minutes before its first word. */
export const SILENCE_LIMIT_MS = 600_000;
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

/** Resolves once a successful answer begins. With no body, the request is a GET. */
export async function sendToModel(
  core: Core,
  url: string,
  request: Omit<Outgoing, 'method'>,
): Promise<IncomingMessage> {
  const method = request.body ? 'POST' : 'GET';
  const response = await networkOf(core).send(url, { ...request, method, silenceMs: SILENCE_LIMIT_MS });
  if (response.statusCode! < 300) return response;
  throw new HttpFailure(response, String(await readUpTo(response, FAILURE_BODY_LIMIT)));
}
