import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'hono/utils/cookie';
import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { cookieName, type Site } from './site.ts';

export interface Caller {
  principal: Principal;
  /** False once the credential is revoked or has expired, or its person has another role or other groups. */
  isCurrent(): Promise<boolean>;
  /** Calls `end` when that happens. Gives the function that stops looking. */
  onRevoked(end: () => void): () => void;
}

/** PostgreSQL announces each change at once, so its word is not asked for again at each message. */
const VOUCHED_MS = 1000;

const THE_OWNER: Caller = { principal: OWNER, isCurrent: async () => true, onRevoked: () => () => {} };

/** The one place where a request, or a socket's opening, becomes a principal. */
export async function identify(site: Site, { headers }: IncomingMessage): Promise<Caller | undefined> {
  const token = bearerOf(headers) ?? headers['sec-websocket-protocol']?.split(',')[1]?.trim();
  if (token && timingSafeEqual(Buffer.from(sha256(token)), Buffer.from(sha256(site.owner.token)))) return THE_OWNER;
  return (await holderOf(site, 'token', token)) ?? holderOf(site, 'browser', browserSecretOf(site, headers));
}

export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

/** A cookie counts only when the browser says that our own page sent it, which it does not for a link or an image. */
export function browserSecretOf(site: Site, { origin, cookie = '' }: IncomingHttpHeaders): string | undefined {
  const name = cookieName(site);
  return site.publicUrl && origin === site.publicUrl.origin ? parse(cookie, name)[name] : undefined;
}

async function holderOf({ core }: Site, kind: 'token' | 'browser', secret?: string): Promise<Caller | undefined> {
  if (!secret) return undefined;
  const { changesToPeople, principalOf } = await import('#core/features/people/credentials.ts');
  let asked = { changes: changesToPeople(core), at: performance.now(), answer: Promise.resolve(true) };
  const principal = await principalOf(core, kind, secret);
  if (!principal) return undefined;

  function isCurrent(): Promise<boolean> {
    if (core.postgres && asked.changes === changesToPeople(core) && performance.now() < asked.at + VOUCHED_MS)
      return asked.answer;
    const answer = principalOf(core, kind, secret!).then(
      (now) => isDeepStrictEqual(now, principal),
      // A store that cannot be read vouches for nobody.
      () => false,
    );
    asked = { changes: changesToPeople(core), at: performance.now(), answer };
    return answer;
  }

  function onRevoked(end: () => void): () => void {
    const look = (): void => void isCurrent().then((is) => is || end());
    // It may have happened while the credential was being looked up.
    if (asked.changes !== changesToPeople(core)) look();
    return core.events.subscribe((event) => {
      if (event.type === 'changed' && event.topic === 'people') look();
    });
  }
  return { principal, isCurrent, onRevoked };
}
