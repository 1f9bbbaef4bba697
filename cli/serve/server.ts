import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { LOOPBACK, type Site } from './site.ts';
import { credentialsFor } from './token.ts';

export interface AppServer extends AsyncDisposable {
  /** With the owner's token, which is kept nowhere else. */
  url: string;
}

/** Listens. What answers is loaded when the first request comes: `app.ts` for HTTP, `sockets.ts` for the window. */
export async function startServer(core: Core, port: number): Promise<AppServer> {
  const server = createServer();
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    if (codeOf(error) === 'EADDRINUSE')
      throw new SignalboxError('port-in-use', `Port ${port} is in use. Choose another, or pass --port 0.`);
    throw new SignalboxError('listen', `Cannot listen on port ${port}: ${messageOf(error)}.`);
  });
  const address = server.address() as AddressInfo;
  const site: Site = { core, owner: credentialsFor(core.home, address.port) };

  const connections = new Set<Socket>();
  server.on('connection', (socket) => connections.add(socket.once('close', () => connections.delete(socket))));

  let listener: Promise<RequestListener> | undefined;
  server.on('request', (request, response) => {
    listener ??= import('./app.ts').then(({ listenerFor }) => listenerFor(site));
    void listener.then((answer) => answer(request, response));
  });

  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    import('./sockets.ts')
      .then(({ upgrade }) => upgrade(site, request, socket, head))
      .catch((error: unknown) => {
        socket.destroy();
        log(core, 'error', error);
      });
  });

  return {
    url: `http://${LOOPBACK}:${address.port}/?token=${site.owner.token}`,
    async [Symbol.asyncDispose]() {
      server.close();
      for (const socket of connections) socket.destroy();
    },
  };
}
