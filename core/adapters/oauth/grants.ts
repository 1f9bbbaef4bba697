// The OAuth protocol itself is the MCP SDK's, so this module is imported on first use.
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  type FetchLike,
  fetchToken,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { describeFailure } from '#core/platform/network/failures.ts';
import { fetchThrough } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Account } from './account.ts';

const TIMEOUT_MS = 30_000;
/** The answers that mean a sign-in has ended. Any other failure may pass. */
const ENDED = /^(invalid_grant|invalid_client|unauthorized_client|invalid_token|invalid_scope|bad_refresh_token)$/;

/** The server that issues an account's tokens. */
export interface Authority {
  url: string;
  metadata?: AuthorizationServerMetadata;
  /** What the tokens are for, when the API says so. */
  resource?: string;
  scopes?: string[];
}

export interface Grant {
  authority: Authority;
  /** The client that Signalbox registered for itself. */
  registered?: OAuthClientInformationMixed;
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** What the next sign-in asks for: what this one did, and what the server has asked for since. */
  scope?: string;
}

export function oauthFetch(core: Core): FetchLike {
  const fetch = fetchThrough(networkOf(core));
  return (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

export async function authorityOf(account: Account, fetchFn: FetchLike, resourceMetadataUrl?: URL): Promise<Authority> {
  const { url, issuer, authorizeUrl, tokenUrl } = account;
  if (tokenUrl) {
    const metadata = {
      authorization_endpoint: authorizeUrl,
      token_endpoint: tokenUrl,
      response_types_supported: ['code'],
    };
    return { url: tokenUrl, metadata: metadata as AuthorizationServerMetadata };
  }
  if (issuer) {
    const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
    if (!metadata) throw new Error(`${issuer} does not publish its OAuth addresses`);
    return { url: issuer, metadata };
  }
  const found = await discoverOAuthServerInfo(url, { fetchFn, resourceMetadataUrl });
  const { resource, scopes_supported: scopes } = found.resourceMetadata ?? {};
  if (resource && !checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
    throw new Error(`it asks for a token that is meant for another address, ${resource}`);
  }
  return { url: found.authorizationServerUrl, metadata: found.authorizationServerMetadata, resource, scopes };
}

export function clientOf({ clientId, clientSecret, postsSecret }: Account): OAuthClientInformationMixed | undefined {
  const method = postsSecret && { token_endpoint_auth_method: 'client_secret_post' };
  return clientId ? { client_id: clientId, client_secret: clientSecret, ...method } : undefined;
}

export function withTokens(grant: Omit<Grant, 'access'>, tokens: OAuthTokens): Grant {
  const expiresAt = tokens.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined;
  return { ...grant, access: tokens.access_token, refresh: tokens.refresh_token, expiresAt };
}

/** Nothing when the sign-in has ended. */
export async function renewGrant(core: Core, account: Account, old: Grant | undefined): Promise<Grant | undefined> {
  const fetchFn = oauthFetch(core);
  const clientInformation = old?.registered ?? clientOf(account)!;
  try {
    const authority = old?.authority ?? (await authorityOf(account, fetchFn));
    const options = { metadata: authority.metadata, resource: authority.resource, fetchFn };
    if (account.grant === 'client_credentials') {
      const { scope } = account;
      // All that `fetchToken` asks of a provider.
      const provider = {
        clientMetadata: {},
        clientInformation: () => clientInformation,
        prepareTokenRequest: () => new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
      } as OAuthClientProvider;
      return withTokens({ authority }, await fetchToken(provider, authority.url, options));
    }
    if (!old?.refresh) return undefined;
    const refreshToken = old.refresh;
    return withTokens(old, await refreshAuthorization(authority.url, { ...options, clientInformation, refreshToken }));
  } catch (error) {
    if (account.grant === 'sign_in' && error instanceof OAuthError && ENDED.test(error.code)) return undefined;
    throw oauthFailure(`"${account.name}" got no token`, error);
  }
}

export function oauthFailure(what: string, error: unknown): SignalboxError {
  const why = error instanceof OAuthError ? `${error.message} (${error.code})` : describeFailure(error);
  return new SignalboxError('oauth-failed', `${what}: ${why.slice(0, 400).replace(/\.$/, '')}.`);
}
