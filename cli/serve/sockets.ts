import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import type { SocketMessage } from '#core/api/bridge.ts';
import { dispatch } from '#core/api/dispatcher.ts';
import { subscribeAs } from '#core/api/events.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { type Caller, identify } from './callers.ts';
import { isMeantFor, type Site } from './site.ts';

const MAX_MESSAGE_BYTES = 100_000_000;
const frame = z.object({ id: z.number(), request: z.unknown() });

const OPTIONS = {
  noServer: true,
  clientTracking: false,
  maxPayload: MAX_MESSAGE_BYTES,
  handleProtocols: () => 'signalbox',
};
const forOwner = new WebSocketServer(OPTIONS);
/** The others are across a network, perhaps on a phone, and a long inbox shrinks to a tenth. No message tells of another. */
const forTeam = new WebSocketServer({
  ...OPTIONS,
  perMessageDeflate: { serverNoContextTakeover: true, threshold: 8192, zlibDeflateOptions: { level: 1 } },
});

/** The API over a WebSocket, as the window uses it. */
export async function upgrade(site: Site, request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
  if (!isMeantFor(site, request) || request.url?.split('?')[0] !== '/api')
    return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  const caller = await identify(site, request);
  if (!caller) return void socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
  const sockets = caller.principal.kind === 'owner' ? forOwner : forTeam;
  sockets.handleUpgrade(request, socket, head, (client) => serveClient(site, client, caller));
}

function serveClient({ core, owner }: Site, client: WebSocket, caller: Caller): void {
  const { principal } = caller;
  const end = (): void => client.terminate();
  // Another process's revoking is announced a moment later, so each message looks for itself, in its turn.
  let turn = Promise.resolve();
  const ifCurrent = (act: () => void): void => {
    turn = turn.then(async () => ((await caller.isCurrent()) ? act() : end()));
  };
  function send(message: SocketMessage): void {
    const text = JSON.stringify(message);
    ifCurrent(() => client.send(text));
  }
  if (principal.kind === 'owner') send({ key: owner.key });
  client.on('close', caller.onRevoked(end));
  client.on(
    'close',
    subscribeAs(core, principal, (event) => send({ event })),
  );
  client.on('error', end);
  client.on('message', (data: Buffer) =>
    ifCurrent(() => {
      try {
        const { id, request } = frame.parse(parseJson(data.toString()));
        void dispatch(core, principal, request).then((response) => send({ id, response }));
      } catch {
        client.close(1007, 'Expected { id, request } as JSON.');
      }
    }),
  );
}
