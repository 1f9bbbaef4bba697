import { randomBytes } from 'node:crypto';
import { addAbortListener, once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  computeScopeUnion,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  OAuthError,
  registerClient,
  startAuthorization,
} from '@modelcontextprotocol/client';
import { isLoopback } from '#core/domain/resources/urls.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Account } from './account.ts';
import { authorityOf, clientOf, oauthFailure, oauthFetch, withTokens } from './grants.ts';
import { tokensOf } from './tokens.ts';

const WAIT_MS = 10 * 60_000;

export interface SignIn {
  /** The page for the person's browser. */
  url: string;
  /** Resolves once the tokens are saved. */
  finished: Promise<void>;
}

/**
 * Begins a sign-in with PKCE. A port on loopback waits for the browser's return, and closes with it. `challenge` is the
 * answer in which the server last asked for a sign-in.
 */
export async function beginSignIn(
  workspace: Workspace,
  account: Account,
  { challenge = new Response(), signal }: { challenge?: Response; signal: AbortSignal },
): Promise<SignIn> {
  const failure = (error: unknown): Error => oauthFailure(`The sign-in to "${account.name}" failed`, error);
  const listener = createServer();
  try {
    await once(listener.listen(account.redirectPort ?? 0, '127.0.0.1'), 'listening');
    const redirectUri = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
    const state = randomBytes(24).toString('base64url');
    const { url, redeem } = await requestAuthorization(workspace, account, { challenge, redirectUri, state });

    const returned = Promise.withResolvers<[URLSearchParams, ServerResponse]>();
    listener.on('request', ({ url: path = '' }, page: ServerResponse) => {
      const query = URL.parse(path, redirectUri)?.searchParams;
      page.setHeader('content-type', 'text/plain; charset=utf-8').setHeader('connection', 'close');
      if (query?.get('state') === state) returned.resolve([query, page]);
      else page.writeHead(404).end('This is not the sign-in that Signalbox is waiting for.');
    });
    const finish = async (): Promise<void> => {
      using _timer = setTimeout(() => returned.reject(new Error('it was not finished in 10 minutes')), WAIT_MS);
      using _listening = addAbortListener(signal, () => returned.reject(new Error('it was cancelled')));
      let page: ServerResponse | undefined;
      try {
        const [query] = ([, page] = await returned.promise);
        await redeem(query);
        page.end(`You are signed in to ${account.name}. Close this tab, and go back to Signalbox.`);
      } catch (error) {
        page?.writeHead(400).end(failure(error).message);
        throw failure(error);
      } finally {
        listener.close();
      }
    };
    return { url, finished: finish() };
  } catch (error) {
    listener.close();
    throw failure(error);
  }
}

async function requestAuthorization(
  workspace: Workspace,
  account: Account,
  { challenge, redirectUri, state }: { challenge: Response; redirectUri: string; state: string },
): Promise<{ url: string; redeem: (query: URLSearchParams) => Promise<void> }> {
  const fetchFn = oauthFetch(workspace.core);
  const tokens = tokensOf(workspace);
  const asked = extractWWWAuthenticateParams(challenge);
  const authority = await authorityOf(account, fetchFn, asked.resourceMetadataUrl);
  const { metadata, resource } = authority;
  const wanted =
    computeScopeUnion(account.scope, tokens.read(account)?.scope, asked.scope) ?? authority.scopes?.join(' ');
  const offline = metadata?.scopes_supported?.find((scope) => scope === 'offline_access');
  const scope = wanted ? computeScopeUnion(wanted, offline) : undefined;

  const register = (): ReturnType<typeof registerClient> => {
    const clientMetadata = {
      client_name: 'Signalbox',
      application_type: 'native',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: metadata?.token_endpoint_auth_methods_supported?.find((method) => method === 'none'),
    };
    return registerClient(authority.url, { metadata, clientMetadata, scope, fetchFn }).catch((error: unknown) => {
      if (metadata?.registration_endpoint) throw error;
      throw new Error('it does not let apps register themselves. Give it the id of a client, or a key');
    });
  };
  const clientInformation = clientOf(account) ?? (await register());
  const common = { metadata, clientInformation, resource };
  const { authorizationUrl: url, codeVerifier } = await startAuthorization(authority.url, {
    ...common,
    redirectUrl: redirectUri,
    scope,
    state,
  });
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && isLoopback(url.href))) {
    throw new Error('its sign-in page is not at an https address');
  }
  return {
    url: url.href,
    async redeem(query) {
      const {
        code: authorizationCode,
        iss,
        error = 'invalid_request',
        error_description: why,
      } = Object.fromEntries(query);
      if (!authorizationCode) throw new OAuthError(error, why ?? 'it was refused');
      const exchange = { ...common, authorizationCode, iss, codeVerifier, redirectUri, fetchFn };
      const registered = account.clientId ? undefined : clientInformation;
      await tokens.save(
        account,
        withTokens({ authority, registered, scope }, await exchangeAuthorization(authority.url, exchange)),
      );
    },
  };
}
