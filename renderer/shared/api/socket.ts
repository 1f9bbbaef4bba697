import type { SocketMessage } from '#core/api/bridge.ts';
import type { ApiResponse, Transport } from '#core/api/contract.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { CoreEvent } from '#core/platform/events.ts';

export type ConnectionState = 'connecting' | 'open' | 'lost';

const RETRY_MS = { first: 250, longest: 2000 };

const DISCONNECTED: ApiResponse = {
  ok: false,
  error: { code: 'disconnected', message: 'Signalbox is not answering. Check that "signalbox serve" is running.' },
};

/** The transport to `signalbox serve`. It reconnects, but never sends a request twice: one may have had its effect. */
export function socketTransport(
  url: string,
  token: string,
  onState: (state: ConnectionState, token: string) => void,
): Transport {
  const listeners = new Set<(event: CoreEvent) => void>();
  const pending = new Map<number, (response: ApiResponse) => void>();
  const firstAttempt = Promise.withResolvers<void>();
  let socket: WebSocket;
  let lastId = 0;
  /** Never stored: another program that takes the port could read what a page has stored. */
  let key: string | undefined;

  function connect(retryMs: number): void {
    // A page can set no header on a WebSocket but this one, and unlike the URL it is never logged.
    socket = new WebSocket(url, ['signalbox', token]);
    socket.onopen = () => {
      retryMs = RETRY_MS.first;
      firstAttempt.resolve();
      onState('open', token);
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const message: SocketMessage = parseJson(data);
      if ('key' in message) return void (key = message.key);
      if ('event' in message) return listeners.forEach((listener) => listener(message.event));
      pending.get(message.id)?.(message.response);
      pending.delete(message.id);
    };
    socket.onclose = () => {
      firstAttempt.resolve();
      onState('lost', token);
      pending.forEach((answer) => answer(DISCONNECTED));
      pending.clear();
      setTimeout(() => void reconnect(Math.min(retryMs * 2, RETRY_MS.longest)), retryMs);
    };
  }

  async function reconnect(retryMs: number): Promise<void> {
    if (key) token = await tokenOfThisStart(url, key).catch(() => token);
    connect(retryMs);
  }
  connect(RETRY_MS.first);

  return {
    async call(request) {
      await firstAttempt.promise;
      if (socket.readyState !== WebSocket.OPEN) return DISCONNECTED;
      const id = ++lastId;
      socket.send(JSON.stringify({ id, request }));
      return new Promise((resolve) => pending.set(id, resolve));
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** `serve` has a new token after each start. See `cli/serve/token.ts`. */
async function tokenOfThisStart(url: string, key: string): Promise<string> {
  const { origin, port } = new URL(url);
  const nonce = await (await fetch(`${origin.replace('ws', 'http')}/nonce`)).text();
  const bytesOf = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);
  const signer = await crypto.subtle.importKey('raw', bytesOf(key), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
  const signature = await crypto.subtle.sign(
    'HMAC',
    signer,
    bytesOf(`${nonce}:${port || (origin.startsWith('wss') ? 443 : 80)}`),
  );
  return Array.from(new Uint8Array(signature), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
