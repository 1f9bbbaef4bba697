import type { IncomingMessage } from 'node:http';
import type { Core } from '#core/workspace/core.ts';
import type { OwnerCredentials } from './token.ts';

export const LOOPBACK = '127.0.0.1';

/** One running server. */
export interface Site {
  core: Core;
  owner: OwnerCredentials;
  /** Present when it serves a team. */
  publicUrl?: URL;
  /** A proxy on this machine stands between it and the public URL. */
  isProxied: boolean;
}

/** `Host` is checked against DNS rebinding, and `Origin` against other pages in the user's browser. */
export function isMeantFor({ publicUrl }: Site, { headers: { host, origin }, socket }: IncomingMessage): boolean {
  const isLocal = [LOOPBACK, 'localhost', '[::1]'].some(
    (name) => host === new URL(`http://${name}:${socket.localPort}`).host,
  );
  if (!isLocal && (!publicUrl || host !== publicUrl.host)) return false;
  // A proxy may put its own target in `Host`.
  return origin === undefined || origin === publicUrl?.origin || (isLocal && origin === `http://${host}`);
}

/** The cookie of a browser that has signed in. Over HTTPS, the prefix keeps other hosts of the domain from setting it. */
export function cookieName({ publicUrl }: Site, purpose: 'signalbox' | 'signalbox-oidc' = 'signalbox'): string {
  return publicUrl?.protocol === 'https:' ? `__Host-${purpose}` : purpose;
}
