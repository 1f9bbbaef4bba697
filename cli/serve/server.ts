import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { LOOPBACK, type Site } from './site.ts';
import type { TeamAddress } from './team-address.ts';
import { credentialsFor } from './token.ts';

export interface AppServer extends AsyncDisposable {
  /** With the owner's token, which is kept nowhere else. */
  url: string;
  publicUrl?: string;
}

/** Listens. What answers is loaded when the first request comes: `app.ts` for HTTP, `sockets.ts` for the window. */
export async function startServer(core: Core, where: number | TeamAddress): Promise<AppServer> {
  const team = typeof where === 'number' ? undefined : where;
  const { host, port, tls }: TeamAddress = team ?? { host: LOOPBACK, port: where as number };
  const server: Server = tls ? (await import('node:https')).createServer(tls) : createServer();
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    if (codeOf(error) === 'EADDRINUSE')
      throw new SignalboxError(
        'port-in-use',
        `Port ${port} is in use. Choose another${team ? '' : ', or pass --port 0'}.`,
      );
    throw new SignalboxError('listen', `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`);
  });
  const address = server.address() as AddressInfo;
  const publicUrl = team && (team.publicUrl ?? new URL(`http://localhost:${address.port}`));
  const isProxied = !tls && publicUrl?.protocol === 'https:';
  const site: Site = { core, owner: credentialsFor(core.home, address.port), publicUrl, isProxied };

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

  // Invitations and notifications are made by other processes too.
  if (publicUrl)
    await import('#core/features/people/public-link.ts')
      .then(({ setPublicUrl }) => setPublicUrl(core, publicUrl.origin))
      .catch((error: unknown) => log(core, 'error', error));

  // The owner's token never goes through a proxy, which would log it.
  const local = `http://${address.family === 'IPv6' ? `[${address.address}]` : address.address}:${address.port}`;
  return {
    url: `${tls ? publicUrl?.origin : local}/?token=${site.owner.token}`,
    publicUrl: publicUrl?.origin,
    async [Symbol.asyncDispose]() {
      server.close();
      for (const socket of connections) socket.destroy();
    },
  };
}
