import { getOrMake } from '#core/domain/basics/maps.ts';
import type { AccountName } from '#core/domain/session/parks.ts';
import { service } from '#core/platform/scope.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import type { Account } from './account.ts';
import type { Grant } from './grants.ts';

/** A token that is about to expire might not outlive its request. */
const MARGIN_MS = 30_000;

/** The tokens of a workspace's accounts. A sign-in is kept in the key store, for the addresses that it was made with. */
class Tokens {
  readonly #workspace: Workspace;
  /** Those of client credentials, which can be had again at any time. */
  readonly #unsaved = new Map<string, Grant>();
  readonly #renewals = new Map<string, Promise<Grant | undefined>>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  isSignedIn(account: Account): boolean {
    return this.read(account) !== undefined;
  }

  /** Nothing when a person must sign in. `refused` is a token that the server has just turned away. */
  async accessToken(account: Account, refused?: string): Promise<string | undefined> {
    const grant = this.read(account);
    if (!grant && account.grant === 'sign_in') return undefined;
    const isGood = grant && grant.access !== refused && Date.now() + MARGIN_MS < (grant.expiresAt ?? Infinity);
    if (isGood) return grant.access;
    // One at a time: a server that rotates refresh tokens takes a second use of one for theft.
    const key = JSON.stringify(account);
    const renew = (): Promise<Grant | undefined> =>
      this.#renew(account, grant).finally(() => this.#renewals.delete(key));
    return (await getOrMake(this.#renewals, key, renew))?.access;
  }

  async #renew(account: Account, old: Grant | undefined): Promise<Grant | undefined> {
    const { renewGrant } = await import('./grants.ts');
    const grant = await renewGrant(this.#workspace.core, account, old);
    // Another process may have renewed it first.
    const latest = this.read(account);
    if (!grant && latest?.access !== old?.access) return latest;
    await (grant ? this.save(account, grant) : this.signOut(account));
    return grant;
  }

  read(account: Account): Grant | undefined {
    if (account.grant === 'client_credentials') return this.#unsaved.get(JSON.stringify(account));
    const saved = keysOf(this.#workspace.core).readable(this.#nameOf(account), endpointsOf(account));
    return this.#masked(saved === undefined ? undefined : JSON.parse(saved));
  }

  async save(account: Account, grant: Grant): Promise<void> {
    this.#masked(grant);
    if (account.grant === 'client_credentials') this.#unsaved.set(JSON.stringify(account), grant);
    else await keysOf(this.#workspace.core).set(this.#nameOf(account), endpointsOf(account), JSON.stringify(grant));
    this.#workspace.changed('mcp');
  }

  async signOut(account: AccountName): Promise<void> {
    await keysOf(this.#workspace.core).remove(this.#nameOf(account));
    this.#workspace.changed('mcp');
  }

  #masked(grant: Grant | undefined): Grant | undefined {
    for (const secret of [grant?.access, grant?.refresh, grant?.registered?.client_secret]) {
      if (secret) secretsOf(this.#workspace).add(secret);
    }
    return grant;
  }

  #nameOf({ of, name }: AccountName): string {
    return `${this.#workspace.id}/${of}/${name}/sign-in`;
  }
}

function endpointsOf({ url, issuer, authorizeUrl, tokenUrl, clientId, scope }: Account): string {
  return JSON.stringify([url, issuer, authorizeUrl, tokenUrl, clientId, scope]);
}

export const tokensOf: (workspace: Workspace) => Tokens = service((workspace: Workspace) => new Tokens(workspace));
