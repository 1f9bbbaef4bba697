import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { withResultTexts } from './exact-results.ts';

/** The older transport, in which a connection lasts as long as one stream of events. */
export class SseTransport extends SSEClientTransport {
  readonly #startTimeoutMs: number;
  #giveUp?: (error: Error) => void;

  constructor(url: URL, headers: Record<string, string>, startTimeoutMs: number) {
    super(url, { requestInit: { headers }, fetch: withResultTexts(fetchWithStatus) });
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
async function fetchWithStatus(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (init?.method !== 'POST' || response.status < 400) return response;
  await response.body?.cancel();
  throw new PostError(response.status);
}
