import { randomBytes } from 'node:crypto';
import { may, nameKey, type Principal, type Role, type SignInMethod } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { StoreScope } from '#core/verify/remote/record.ts';
import type { Core } from '#core/workspace/core.ts';
import { publicLink } from '#core/workspace/settings/team.ts';
import { findPerson, personNamed } from './people.ts';
import { changePeople, existingPeopleStore } from './store.ts';

const DAY_MS = 86_400_000;
const LINK_MS = { invitation: 7 * DAY_MS, email: 15 * 60_000 };

/** The company can disable an account without telling us, so its word is asked for again each day. */
export const browserMs = (method: SignInMethod): number => (method === 'oidc' ? DAY_MS : 30 * DAY_MS);

/** A `link` is used once, to get a `browser`'s cookie. A `store` token is good for the team store alone. */
type Kind = 'token' | 'store' | 'link' | 'browser';

interface Credential {
  kind: Kind;
  method: SignInMethod;
  person?: string;
  role?: Role;
  label?: string;
  scopes?: StoreScope[];
  lastsMs?: number;
}

/** Gives the secret, of which only the hash is kept. */
function issue(core: Core, { kind, method, person, role, label, scopes, lastsMs }: Credential): string {
  const secret = `sbx_${randomBytes(32).toString('base64url')}`;
  const now = Date.now();
  changePeople(core, (db) => {
    db.sql('DELETE FROM credentials WHERE expires_at <= ?').run(now);
    const key = person === undefined ? null : nameKey(personNamed(core, person).name);
    db.sql(
      'INSERT INTO credentials (hash, kind, method, person, role, label, scopes, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
    ).run(
      sha256(secret),
      kind,
      method,
      key,
      role ?? null,
      label ?? null,
      scopes?.join() ?? null,
      now,
      lastsMs ? now + lastsMs : null,
    );
  });
  return secret;
}

/** Whom a secret of this kind stands for now. */
export function principalOf(core: Core, kind: Kind, secret: string): Principal | undefined {
  const row = existingPeopleStore(core)
    ?.sql<{ person: string | null; role: Role; label: string; method: SignInMethod }>(
      'SELECT person, role, label, method FROM credentials WHERE hash = ? AND kind = ? AND (expires_at IS NULL OR expires_at > ?)',
    )
    .get(sha256(secret), kind, Date.now());
  if (!row) return undefined;
  const signedInBy = row.method;
  if (row.person === null)
    return { kind: 'program', name: `token:${row.label}`, role: row.role, groups: [], signedInBy };
  const person = findPerson(core, row.person);
  return person && { kind: 'person', name: person.name, role: person.role, groups: person.groups, signedInBy };
}

/** From now on, what another process changes is announced like a change made here. */
export const announcePeopleChanges: (core: Core) => object = service((core: Core) => {
  pollerOf(core).watch(
    () => existingPeopleStore(core)?.othersVersion,
    () => core.events.emit({ type: 'changed', topic: 'people' }),
  );
  return {};
});

export interface Invitation {
  /** What follows the server's address. */
  route: string;
  /** The whole link, once the server's address is known. */
  url?: string;
}

/** A link that signs a person in once. It takes the place of any earlier one of its method. */
export function invite(core: Core, person: string, method: keyof typeof LINK_MS = 'invitation'): Invitation {
  const secret = changePeople(core, (db) => {
    db.sql("DELETE FROM credentials WHERE kind = 'link' AND method = ? AND person = ?").run(method, nameKey(person));
    return issue(core, { kind: 'link', method, person, lastsMs: LINK_MS[method] });
  });
  const route = `#/sign-in/${secret}`;
  return { route, url: publicLink(core, route) };
}

/** Gives the secret for a browser's cookie. */
export function signIn(core: Core, person: string, method: SignInMethod): string {
  return issue(core, { kind: 'browser', method, person, lastsMs: browserMs(method) });
}

/** Ends a link or a browser's sign-in, and says whom it stood for. Of two who try at once, one is told. */
export function spend(core: Core, kind: 'link' | 'browser', secret: string): Principal | undefined {
  if (!principalOf(core, kind, secret)) return undefined;
  return changePeople(core, (db) => {
    const principal = principalOf(core, kind, secret);
    db.sql('DELETE FROM credentials WHERE hash = ?').run(sha256(secret));
    return principal;
  });
}

/** For a lost phone: ends every sign-in, link and passkey of a person. Their tokens stay. */
export function signOutEverywhere(core: Core, name: string): void {
  changePeople(core, (db) => {
    const key = nameKey(personNamed(core, name).name);
    db.sql("DELETE FROM credentials WHERE person = ? AND method != 'token'").run(key);
    db.sql('DELETE FROM passkeys WHERE person = ?').run(key);
  });
}

export interface Token {
  label: string;
  person?: string;
  role?: Role;
  /** Only a token for the team store alone has these, and it has no role. */
  scopes?: StoreScope[];
  createdAt: string;
}

type TokenRow = { label: string; person: string | null; role: Role | null; scopes: string | null; createdAt: number };

function tokensWhere(core: Core, condition: string, ...values: string[]): Token[] {
  const rows = existingPeopleStore(core)
    ?.sql<TokenRow>(
      `SELECT label, people.name AS person, coalesce(people.role, credentials.role) AS role, scopes, created_at AS createdAt
       FROM credentials LEFT JOIN people ON key = person WHERE method = 'token' AND ${condition} ORDER BY label`,
    )
    .all(...values);
  return (rows ?? []).map(({ label, person, role, scopes, createdAt }) => ({
    label,
    person: person ?? undefined,
    role: role ?? undefined,
    scopes: scopes?.split(',') as Token['scopes'],
    createdAt: new Date(createdAt).toISOString(),
  }));
}

export function listTokens(core: Core): Token[] {
  return tokensWhere(core, 'TRUE');
}

export function addToken(core: Core, token: Omit<Token, 'createdAt'>): string {
  return changePeople(core, () => {
    if (listTokens(core).some(({ label }) => nameKey(label) === nameKey(token.label)))
      throw new SignalboxError('exists', `There is a token "${token.label}" already. Revoke it, or use another label.`);
    return issue(core, { ...token, kind: token.scopes ? 'store' : 'token', method: 'token' });
  });
}

/** A published sign-off passes by any project's `approvers`, so only a role that could edit those away has that scope. */
const SCOPE_NEEDS = { read: 'read', publish: 'operate', human: 'edit' } as const;

/** A token's label, and what it may do in the team store. */
export function storeAccessOf(core: Core, secret: string): { principal: string; scopes: StoreScope[] } | undefined {
  const [token] = tokensWhere(core, 'hash = ?', sha256(secret));
  if (!token) return undefined;
  const { label, role, scopes } = token;
  const ofRole = (Object.keys(SCOPE_NEEDS) as StoreScope[]).filter(
    (scope) => role && may({ role }, SCOPE_NEEDS[scope]),
  );
  return { principal: label, scopes: scopes ?? ofRole };
}

export function revokeToken(core: Core, label: string): void {
  if (changePeople(core, (db) => db.sql('DELETE FROM credentials WHERE label = ?').run(label)).changes === 0)
    throw new SignalboxError('unknown-token', `There is no token "${label}". "signalbox tokens list" shows them.`);
}
