import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Site } from './site.ts';

export interface Caller {
  principal: Principal;
  /** False once the credential is revoked or has expired, or its person has another role or other groups. */
  isCurrent(): boolean;
  /** Calls `end` when that happens. Gives the function that stops looking. */
  onRevoked(end: () => void): () => void;
}

const THE_OWNER: Caller = { principal: OWNER, isCurrent: () => true, onRevoked: () => () => {} };

/** The one place where a request, or a socket's opening, becomes a principal. */
export async function identify({ core, owner }: Site, { headers }: IncomingMessage): Promise<Caller | undefined> {
  const token =
    /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ??
    headers['sec-websocket-protocol']?.split(',')[1]?.trim();
  if (!token) return undefined;
  if (timingSafeEqual(Buffer.from(sha256(token)), Buffer.from(sha256(owner.token)))) return THE_OWNER;

  const { announcePeopleChanges, principalOf } = await import('#core/features/people/credentials.ts');
  announcePeopleChanges(core);
  const principal = principalOf(core, 'token', token);
  if (!principal) return undefined;
  function isCurrent(): boolean {
    try {
      return isDeepStrictEqual(principalOf(core, 'token', token!), principal);
    } catch {
      // A store that cannot be read vouches for nobody.
      return false;
    }
  }
  return {
    principal,
    isCurrent,
    onRevoked: (end) =>
      core.events.subscribe((event) => {
        if (event.type === 'changed' && event.topic === 'people' && !isCurrent()) end();
      }),
  };
}
