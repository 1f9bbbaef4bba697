import {
  type FetchLike,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { fetchThrough } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Account } from '../../oauth/account.ts';
import { tokensOf } from '../../oauth/tokens.ts';
import { withMending } from './messages.ts';

/** The code of the error that stands in for an answer whose stream ended without it. */
export const STREAM_DROPPED = -31_999;

/** Left alone, a request whose stream has ended for good would wait out its time. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!('method' in message && 'id' in message) || options?.onRequestStreamEnd) return super.send(message, options);
    const error = { code: STREAM_DROPPED, message: 'the connection dropped' };
    // After the real answer, this one finds no request to belong to.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The older transport, in which a connection lasts as long as one stream of events. */
export class SseTransport extends SSEClientTransport {
  readonly #startTimeoutMs: number;
  #giveUp?: (error: Error) => void;

  constructor(url: URL, { fetch, ...options }: { fetch: FetchLike; requestInit: RequestInit }, startTimeoutMs: number) {
    super(url, { ...options, fetch: withPostErrors(fetch) });
    this.#startTimeoutMs = startTimeoutMs;
    // Left alone, a broken stream reopens as a new session, which is not initialized and answers no earlier call.
    this.onerror = (error) => {
      if (error instanceof SseError) queueMicrotask(() => void this.close());
    };
  }

  /** The SDK would wait for the server's first event for ever, even once closed. */
  override start(): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const timer = setTimeout(() => reject(new Error('it named no address for messages')), this.#startTimeoutMs);
    this.#giveUp = reject;
    super.start().then(resolve, reject);
    return promise.finally(() => clearTimeout(timer));
  }

  override async close(): Promise<void> {
    await super.close();
    this.#giveUp?.(new Error('the connection closed'));
  }
}

/** A message that the server answered with an error status. */
export class PostError extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`HTTP ${code}`);
    this.code = code;
  }
}

/** The status says whether a call was taken, and the SDK would give it only as prose. */
function withPostErrors(fetch: FetchLike): FetchLike {
  return async (url, init) => {
    const response = await fetch(url, init);
    if (init?.method !== 'POST' || response.status < 400) return response;
    await response.body?.cancel();
    throw new PostError(response.status);
  };
}

/** With an account, it adds the token, renews one that is turned away, and tells of each answer that asks for a sign-in. */
export function serverFetch(
  workspace: Workspace,
  account: Account | undefined,
  onChallenge: (response: Response) => void,
): FetchLike {
  const fetch = withMending(fetchThrough(networkOf(workspace.core)));
  if (!account) return fetch;
  const tokens = tokensOf(workspace);
  return async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set('authorization', `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    const token = await tokens.accessToken(account);
    let response = await send(token);
    const renewed = response.status === 401 && token && (await tokens.accessToken(account, token));
    if (renewed) {
      await response.body?.cancel();
      response = await send(renewed);
    }
    const challenge = response.headers.get('www-authenticate') ?? '';
    if (response.status === 401 || challenge.includes('insufficient_scope')) onChallenge(response);
    return response;
  };
}
