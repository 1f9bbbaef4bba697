import type { IncomingMessage } from 'node:http';
import type { Core } from '#core/workspace/core.ts';
import type { OwnerCredentials } from './token.ts';

export const LOOPBACK = '127.0.0.1';

/** One running server. */
export interface Site {
  core: Core;
  owner: OwnerCredentials;
}

/** `Host` is checked against DNS rebinding, and `Origin` against other pages in the user's browser. */
export function isMeantFor(_site: Site, { headers: { host, origin }, socket }: IncomingMessage): boolean {
  const isOurs = [LOOPBACK, 'localhost'].some((name) => host === new URL(`http://${name}:${socket.localPort}`).host);
  return isOurs && (origin === undefined || origin === `http://${host}`);
}
