import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const SCOPES = 'orders.read orders.write';

/** A real OAuth server on loopback, whose one user agrees to everything. It rotates refresh tokens, and demands PKCE. */
export async function startAuthority({ tokenSeconds = 3600 } = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const quiet = console.warn;
  // It warns that its storage and keys are for development.
  console.warn = () => {};
  const provider = new Provider(url, {
    clients: [
      {
        client_id: 'robot',
        client_secret: 'robot-s3cret-9f2',
        grant_types: ['client_credentials'],
        response_types: [],
        scope: SCOPES,
      },
      {
        client_id: 'desk',
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: ['http://127.0.0.1/callback'],
      },
    ],
    scopes: ['offline_access', ...SCOPES.split(' ')],
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      resourceIndicators: {
        defaultResource: () => 'urn:api',
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: SCOPES, accessTokenFormat: 'opaque' }),
      },
    },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ttl: {
      AccessToken: tokenSeconds,
      ClientCredentials: tokenSeconds,
      Grant: 3600,
      Interaction: 600,
      RefreshToken: 3600,
      Session: 600,
    },
  });
  console.warn = quiet;
  const [grants, issued] = [[], []];
  provider.on('grant.success', ({ oidc, body }) => issued.push({ type: oidc.params.grant_type, ...body }));
  const handle = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return handle(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'user', clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource ?? 'urn:api', params.scope);
    grants.push(grant);
    return provider.interactionFinished(request, response, {
      login: { accountId: 'user' },
      consent: { grantId: await grant.save() },
    });
  });
  const find = async (token) => (await provider.AccessToken.find(token)) ?? provider.ClientCredentials.find(token);
  return {
    url,
    issued,
    /** The scopes of a request's token, if that is good. */
    scopesOf: async ({ headers }) => (await find(headers.authorization?.replace('Bearer ', '')))?.scope.split(' '),
    revokeAccess: () => Promise.all(issued.map(async ({ access_token }) => (await find(access_token))?.destroy())),
    revokeSignIns: () =>
      Promise.all(
        grants.flatMap(({ jti }) =>
          [provider.AccessToken, provider.RefreshToken].map((kind) => kind.revokeByGrantId(jti)),
        ),
      ),
    close: () => server.close().closeAllConnections(),
  };
}

/** Follows redirects with cookies, as a browser does, and gives the last page's text. */
export async function visit(url, cookies = new Map()) {
  const response = await fetch(url, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
  for (const line of response.headers.getSetCookie()) cookies.set(line.split('=')[0], line.split(';')[0]);
  const [location, text] = [response.headers.get('location'), await response.text()];
  return location ? visit(new URL(location, url), cookies) : text;
}
