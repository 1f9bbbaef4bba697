import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import type { SocketMessage } from '#core/api/bridge.ts';
import { dispatch } from '#core/api/dispatcher.ts';
import { OWNER } from '#core/domain/access/principal.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { readAsset } from '#core/platform/assets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Core } from '#core/workspace/core.ts';
import { credentialsFor } from './token.ts';

const LOOPBACK = '127.0.0.1';
const MAX_MESSAGE_BYTES = 100_000_000;
const frame = z.object({ id: z.number(), request: z.unknown() });

export interface AppServer extends AsyncDisposable {
  /** With the token, which is kept nowhere else. */
  url: string;
}

/**
 * Serves the window's files, which are the same for everyone, and the API over a WebSocket that needs the token.
 * `Host` is checked against DNS rebinding, and `Origin` against other pages in the user's browser.
 */
export async function startServer(core: Core, port: number): Promise<AppServer> {
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => 'signalbox',
  });

  const server = createServer((request, response) => {
    if (!isLocal(request)) return void response.writeHead(403).end('Forbidden');
    if (request.method !== 'GET' && request.method !== 'HEAD')
      return void response.writeHead(405, { allow: 'GET, HEAD' }).end();
    if (pathOf(request) === '/nonce')
      return void response.writeHead(200, { 'content-type': 'text/plain', 'cache-control': 'no-store' }).end(nonce);
    void readAsset(pathOf(request)).then(({ status, headers, body }) => response.writeHead(status, headers).end(body));
  });

  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    if (!isLocal(request) || pathOf(request) !== '/api') socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    else if (!carries(request, token)) socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
    else sockets.handleUpgrade(request, socket, head, (client) => serveClient(core, client, key));
  });

  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    if (codeOf(error) === 'EADDRINUSE')
      throw new SignalboxError('port-in-use', `Port ${port} is in use. Choose another, or pass --port 0.`);
    throw new SignalboxError('listen', `Cannot listen on port ${port}: ${messageOf(error)}.`);
  });

  const address = server.address() as AddressInfo;
  const { key, nonce, token } = credentialsFor(core.home, address.port);

  return {
    url: `http://${LOOPBACK}:${address.port}/?token=${token}`,
    async [Symbol.asyncDispose]() {
      for (const client of sockets.clients) client.terminate();
      server.closeAllConnections();
      server.close();
    },
  };
}

function pathOf(request: IncomingMessage): string {
  return request.url?.split('?')[0] ?? '';
}

function isLocal({ headers: { host, origin }, socket }: IncomingMessage): boolean {
  const isOurs = [LOOPBACK, 'localhost'].some((name) => host === new URL(`http://${name}:${socket.localPort}`).host);
  return isOurs && (origin === undefined || origin === `http://${host}`);
}

function carries(request: IncomingMessage, token: string): boolean {
  const offered = request.headers['sec-websocket-protocol']?.split(',')[1]?.trim() ?? '';
  return timingSafeEqual(Buffer.from(sha256(offered)), Buffer.from(sha256(token)));
}

function serveClient(core: Core, client: WebSocket, key: string): void {
  const send = (message: SocketMessage): void => client.send(JSON.stringify(message));
  send({ key });
  client.on(
    'close',
    core.events.subscribe((event) => send({ event })),
  );
  client.on('error', () => client.terminate());
  client.on('message', (data: Buffer) => {
    try {
      const { id, request } = frame.parse(parseJson(data.toString()));
      void dispatch(core, OWNER, request).then((response) => send({ id, response }));
    } catch {
      client.close(1007, 'Expected { id, request } as JSON.');
    }
  });
}
