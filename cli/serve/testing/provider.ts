import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

/** A real OpenID Connect provider on loopback, at which whoever is its `account` is signed in. */
export async function startProvider(publicUrl) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const state = {
    issuer: `http://127.0.0.1:${server.address().port}`,
    clientId: 'signalbox',
    secret: 'a secret+of/signalbox',
    account: { sub: 'u-1', email: 'Ada@example.com', email_verified: true },
    close: () => server.close().closeAllConnections(),
  };
  const provider = new Provider(state.issuer, {
    clients: [
      { client_id: state.clientId, client_secret: state.secret, redirect_uris: [`${publicUrl}/auth/oidc/callback`] },
    ],
    claims: { email: ['email', 'email_verified'] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_, accountId) => ({ accountId, claims: () => state.account }),
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  });
  const handle = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return handle(request, response);
    const accountId = state.account.sub;
    const grant = new provider.Grant({ accountId, clientId: state.clientId });
    grant.addOIDCScope('openid email');
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(request, response, { login: { accountId }, consent });
  });
  return state;
}
