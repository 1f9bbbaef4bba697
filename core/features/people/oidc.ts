import * as client from 'openid-client';
import { teamOf } from '#core/adapters/people/store.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import { fetchThrough } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Core } from '#core/workspace/core.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';

const KEY_NAME = 'OpenID Connect sign-in';
const CALLBACK = '/auth/oidc/callback';

interface Provider {
  issuer: string;
  clientId: string;
  secret?: string;
}

interface Attempt {
  issuer: string;
  verifier: string;
  nonce: string;
  next: string;
}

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
  if (provider?.secret && core.postgres)
    throw new SignalboxError(
      'usage',
      'A saved secret would be on one machine only. Leave it out, and set SIGNALBOX_OIDC_SECRET for each server.',
    );
  if (provider) await discover(core, provider);
  if (provider?.secret) await keysOf(core).set(KEY_NAME, provider.issuer, provider.secret);
  else await keysOf(core).remove(KEY_NAME);
  await teamOf(core).change(async ({ people, credentials, settings }) => {
    if (provider?.issuer !== (await settings.get('oidc'))?.issuer) {
      await people.untieAccounts();
      await credentials.removeAll({ methods: ['oidc'] });
    }
    await settings.set('oidc', provider && { issuer: provider.issuer, clientId: provider.clientId });
  });
  core.events.emit({ type: 'changed', topic: 'settings' });
}

async function configurationOf(core: Core): Promise<client.Configuration> {
  const oidc = await teamOf(core).settings.get('oidc');
  if (!oidc) throw new SignalboxError('not-found', 'Sign-in by OpenID Connect is not set up.');
  return discover(core, { ...oidc, secret: keysOf(core).get(KEY_NAME, oidc.issuer) ?? core.env.SIGNALBOX_OIDC_SECRET });
}

/** Where to send a browser. It must show `state` again when it comes back. */
export async function beginOidc(core: Core, site: URL, next: string): Promise<{ url: string; state: string }> {
  const config = await configurationOf(core);
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  const attempt: Attempt = { issuer: config.serverMetadata().issuer, verifier, nonce, next };
  await teamOf(core).attempts.add(`oidc ${state}`, attempt, 10 * 60_000);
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
  const attempt = await teamOf(core).attempts.take<Attempt>(`oidc ${state}`);
  const config = attempt && (await configurationOf(core));
  // One provider's code must not be shown to the next.
  if (!config || config.serverMetadata().issuer !== attempt.issuer)
    throw new SignalboxError('oauth-failed', 'The sign-in took too long, or began in another browser.');
  const { verifier, nonce, next } = attempt;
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
  const person = isVouchedFor ? await teamOf(core).people.withEmail(email) : undefined;
  const account = `${claims.iss} ${claims.sub}`;
  if (person && (await teamOf(core).change(({ people }) => people.tieToAccount(person.name, account))))
    return { person: person.name, next };
  throw new SignalboxError(
    'unknown-person',
    `The provider's account ${claims.sub} (${JSON.stringify(email)}) is nobody's here.`,
  );
}
