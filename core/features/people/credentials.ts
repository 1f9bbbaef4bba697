import { randomBytes } from 'node:crypto';
import type { Credential, CredentialKind, StoredToken } from '#core/adapters/people/credentials.ts';
import { type Team, teamOf } from '#core/adapters/people/store.ts';
import { may, nameKey, type Principal, type SignInMethod } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { StoreScope } from '#core/verify/remote/record.ts';
import type { Core } from '#core/workspace/core.ts';
import { publicLink } from './public-link.ts';

const DAY_MS = 86_400_000;
const LINK_MS = { invitation: 7 * DAY_MS, email: 15 * 60_000 };

/** The company can disable an account without telling us, so its word is asked for again each day. */
export const browserMs = (method: SignInMethod): number => (method === 'oidc' ? DAY_MS : 30 * DAY_MS);

/** Gives the secret, which is not kept. */
async function issue({ people, credentials }: Team, credential: Credential): Promise<string> {
  const secret = `sbx_${randomBytes(32).toString('base64url')}`;
  if (credential.person !== undefined) await people.named(credential.person);
  await credentials.add(secret, credential);
  return secret;
}

/** Whom a secret of this kind stands for now. */
export function principalOf(core: Core, kind: CredentialKind, secret: string): Promise<Principal | undefined> {
  return teamOf(core).credentials.principalOf(kind, secret);
}

/** Grows with each change to people and their credentials that this process makes or hears of. */
export function changesToPeople(core: Core): number {
  return teamOf(core).changes;
}

/** The OpenID Connect provider that people may sign in with. */
export async function issuerOf(core: Core): Promise<string | undefined> {
  return (await teamOf(core).settings.get('oidc'))?.issuer;
}

export interface Invitation {
  /** What follows the server's address. */
  route: string;
  /** The whole link, once the server's address is known. */
  url?: string;
}

/** A link that signs a person in once. It takes the place of any earlier one of its method. */
export async function invite(
  core: Core,
  person: string,
  method: keyof typeof LINK_MS = 'invitation',
): Promise<Invitation> {
  const secret = await teamOf(core).change(async (team) => {
    await team.credentials.removeAll({ person, kinds: ['link'], methods: [method] });
    return issue(team, { kind: 'link', method, person, lastsMs: LINK_MS[method] });
  });
  const route = `#/sign-in/${secret}`;
  return { route, url: await publicLink(core, route) };
}

/** Gives the secret for a browser's cookie. */
export function signIn(core: Core, person: string, method: SignInMethod): Promise<string> {
  return teamOf(core).change((team) => issue(team, { kind: 'browser', method, person, lastsMs: browserMs(method) }));
}

/** Ends a link or a browser's sign-in, and says whom it stood for. Of two who try at once, one is told. */
export async function spend(core: Core, kind: 'link' | 'browser', secret: string): Promise<Principal | undefined> {
  if (!(await principalOf(core, kind, secret))) return undefined;
  return teamOf(core).change(async ({ credentials }) => {
    const principal = await credentials.principalOf(kind, secret);
    await credentials.remove(secret);
    return principal;
  });
}

/** For a lost phone: ends every sign-in, link and passkey of a person. Their tokens stay. */
export function signOutEverywhere(core: Core, person: string): Promise<void> {
  return teamOf(core).change(async ({ people, credentials, passkeys }) => {
    await people.named(person);
    await credentials.removeAll({ person, kinds: ['link', 'browser'] });
    await passkeys.removeAll(person);
  });
}

export interface Token extends StoredToken {
  /** Only a token for the team store alone has these, and it has no role. */
  scopes?: StoreScope[];
}

export function listTokens(core: Core): Promise<Token[]> {
  return teamOf(core).credentials.tokens() as Promise<Token[]>;
}

export function addToken(core: Core, token: Omit<Token, 'createdAt'>): Promise<string> {
  return teamOf(core).change(async (team) => {
    if ((await team.credentials.tokens()).some(({ label }) => nameKey(label) === nameKey(token.label)))
      throw new SignalboxError('exists', `There is a token "${token.label}" already. Revoke it, or use another label.`);
    return issue(team, { ...token, kind: token.scopes ? 'store' : 'token', method: 'token' });
  });
}

/** A published sign-off passes by any project's `approvers`, so only a role that could edit those away has that scope. */
const SCOPE_NEEDS = { read: 'read', publish: 'operate', human: 'edit' } as const;

/** A token's label, and what it may do in the team store. */
export async function storeAccessOf(
  core: Core,
  secret: string,
): Promise<{ principal: string; scopes: StoreScope[] } | undefined> {
  const [token] = (await teamOf(core).credentials.tokens(secret)) as Token[];
  if (!token) return undefined;
  const { label, role, scopes } = token;
  const ofRole = (Object.keys(SCOPE_NEEDS) as StoreScope[]).filter(
    (scope) => role && may({ role }, SCOPE_NEEDS[scope]),
  );
  return { principal: label, scopes: scopes ?? ofRole };
}

export async function revokeToken(core: Core, label: string): Promise<void> {
  if (!(await teamOf(core).change(({ credentials }) => credentials.removeToken(label))))
    throw new SignalboxError('unknown-token', `There is no token "${label}". "signalbox tokens list" shows them.`);
}
