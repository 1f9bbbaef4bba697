import * as client from 'openid-client';
import { nameKey } from '#core/domain/access/principal.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import { fetchThrough } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { teamSettingsOf } from '#core/workspace/settings/team.ts';
import { Expiring } from './expiring.ts';
import { personWithEmail } from './people.ts';
import { changePeople } from './store.ts';

const KEY_NAME = 'OpenID Connect sign-in';
const CALLBACK = '/auth/oidc/callback';

interface Provider {
  issuer: string;
  clientId: string;
  secret?: string;
}

interface Attempt {
  config: client.Configuration;
  verifier: string;
  nonce: string;
  next: string;
}

/** By their `state`. */
const attemptsOf = service((_core: Core) => new Expiring<Attempt>(10 * 60_000));

async function discover(core: Core, { issuer, clientId, secret }: Provider): Promise<client.Configuration> {
  try {
    const authentication = secret ? client.ClientSecretBasic(secret) : client.None();
    return await client.discovery(new URL(issuer), clientId, undefined, authentication, {
      [client.customFetch]: fetchThrough(networkOf(core)) as client.CustomFetch,
      execute: isLoopback(issuer) ? [client.allowInsecureRequests] : [],
    });
  } catch (error) {
    throw new SignalboxError('oauth-failed', `Cannot use ${issuer} as an OpenID Connect issuer: ${messageOf(error)}.`);
  }
}

/** A provider is kept only once it has answered. */
export async function setProvider(core: Core, provider?: Provider): Promise<void> {
  if (provider) await discover(core, provider);
  if (provider?.secret) await keysOf(core).set(KEY_NAME, provider.issuer, provider.secret);
  else await keysOf(core).remove(KEY_NAME);
  const oidc = provider && { issuer: provider.issuer, clientId: provider.clientId };
  if (oidc?.issuer !== teamSettingsOf(core).read().oidc?.issuer)
    changePeople(core, (db) =>
      db.exec("UPDATE people SET oidc_subject = NULL; DELETE FROM credentials WHERE method = 'oidc'"),
    );
  await teamSettingsOf(core).update((settings) => ({ ...settings, oidc }));
}

/** Where to send a browser. It must show `state` again when it comes back. */
export async function beginOidc(core: Core, site: URL, next: string): Promise<{ url: string; state: string }> {
  const { oidc } = teamSettingsOf(core).read();
  if (!oidc) throw new SignalboxError('not-found', 'Sign-in by OpenID Connect is not set up.');
  const config = await discover(core, { ...oidc, secret: keysOf(core).get(KEY_NAME, oidc.issuer) });
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  attemptsOf(core).set(state, { config, verifier, nonce, next });
  const url = client.buildAuthorizationUrl(config, {
    redirect_uri: new URL(CALLBACK, site).href,
    scope: 'openid email',
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
  });
  return { url: url.href, state };
}

/** Who has come back from the provider, with `query`, and where they wanted to go. */
export async function finishOidc(
  core: Core,
  site: URL,
  state: string,
  query: string,
): Promise<{ person: string; next: string }> {
  const attempt = attemptsOf(core).take(state);
  if (!attempt) throw new SignalboxError('oauth-failed', 'The sign-in took too long, or began in another browser.');
  const { config, verifier, nonce, next } = attempt;
  const tokens = await client.authorizationCodeGrant(config, new URL(CALLBACK + query, site), {
    pkceCodeVerifier: verifier,
    expectedState: state,
    expectedNonce: nonce,
  });
  const claims = tokens.claims()!;
  const { email, email_verified } = claims.email
    ? claims
    : await client.fetchUserInfo(config, tokens.access_token, claims.sub);
  // Some providers leave the claim out, and some give it as text.
  const isVouchedFor = typeof email === 'string' && ![false, 'false'].includes(email_verified as string);
  const person = isVouchedFor ? personWithEmail(core, email) : undefined;
  if (person && tieToAccount(core, person.name, `${claims.iss} ${claims.sub}`)) return { person: person.name, next };
  throw new SignalboxError(
    'unknown-person',
    `The provider's account ${claims.sub} (${JSON.stringify(email)}) is nobody's here.`,
  );
}

/** The first account that signs in as a person is the only one that can, so a reassigned address lets nobody in. */
function tieToAccount(core: Core, person: string, subject: string): boolean {
  const tie =
    'UPDATE people SET oidc_subject = @subject WHERE key = @key AND coalesce(oidc_subject, @subject) = @subject';
  return changePeople(core, (db) => db.sql(tie).run({ subject, key: nameKey(person) })).changes > 0;
}
