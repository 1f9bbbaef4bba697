import { isIP } from 'node:net';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getCookie, setCookie } from 'hono/cookie';
import * as z from 'zod';
import type { SignInStatus } from '#core/api/bridge.ts';
import { mayAddPasskey, type SignInMethod } from '#core/domain/access/principal.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { browserMs, issuerOf, principalOf, signIn, spend } from '#core/features/people/credentials.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { browserSecretOf, identify } from '../callers.ts';
import { routesAt, type Served, signedIn } from '../routes.ts';
import { cookieName } from '../site.ts';
import { rateLimit } from './rate-limit.ts';

type Exchange = Context<Served>;

const passkeys = () => import('#core/features/people/passkeys.ts');
const oidc = () => import('#core/features/people/oidc.ts');
const emailLinks = () => import('#core/features/people/email-links.ts');

const mayTryOf = service((_core: Core) => rateLimit(30, 60_000));

const link = z.object({ secret: z.string() });
/** A route of the window, and nothing that could be read as another address or as words in a mail. */
const next = z
  .string()
  .regex(/^#\/[\w/?=&%.~-]{0,500}$/)
  .catch('#/');
/** The library checks the rest. */
const passkeyAnswer = z.looseObject({ id: z.string() });

export const routes = routesAt('/auth');

routes.use(async (c, proceed) => {
  c.header('cache-control', 'no-store');
  await proceed();
});

// A POST, so that the browser says where it comes from.
routes.post('/status', async (c) => {
  const { site, incoming } = c.env;
  const { core, publicUrl } = site;
  if (!publicUrl || (await identify(site, incoming))) return c.json<SignInStatus>({});
  const issuer = await issuerOf(core);
  const ways = {
    publicUrl: publicUrl.origin,
    email: (await (await emailLinks()).mailSenderOf(core)) !== undefined,
    oidc: issuer && new URL(issuer).hostname,
  };
  return c.json<SignInStatus>({ ways });
});

routes.post('/sign-out', async (c) => {
  await spend(c.env.site.core, 'browser', browserSecretOf(c.env.site, c.env.incoming.headers) ?? '');
  keepCookie(c, 'signalbox', '', 0);
  return c.json({});
});

routes.use(async (c, proceed) => {
  publicUrlOf(c);
  if (mayTryOf(c.env.site.core)(clientOf(c))) return proceed();
  c.header('retry-after', '60');
  throw new SignalboxError('too-many-requests', 'There were too many tries to sign in. Wait a minute.');
});
routes.use(bodyLimit({ maxSize: 64 * 1024, onError: (c) => c.json({ error: 'Too large.', code: 'too-large' }, 413) }));

// Opening a link only asks whose it is, so that a mail scanner cannot use it up.
routes.post('/link/holder', async (c) => {
  const { secret } = await bodyOf(c, link);
  return c.json({ name: (await principalOf(c.env.site.core, 'link', secret))?.name });
});

routes.post('/link', async (c) => {
  const holder = await spend(c.env.site.core, 'link', (await bodyOf(c, link)).secret);
  if (!holder) throw new SignalboxError('not-signed-in', 'This link has been used, or has expired. Ask for a new one.');
  await admit(c, holder.name, holder.signedInBy);
  return c.json({});
});

routes.post('/email', async (c) => {
  const { core } = c.env.site;
  const asked = await bodyOf(c, z.object({ email: z.string(), next }));
  const { mailLink } = await emailLinks();
  // After the answer, so that neither it nor its timing tells whose address is known.
  c.env.outgoing.once(
    'close',
    () => void mailLink(core, asked.email, asked.next).catch((error: unknown) => log(core, 'error', error)),
  );
  return c.json({});
});

routes.post('/passkey/options', async (c) =>
  c.json(await (await passkeys()).requestOptions(c.env.site.core, publicUrlOf(c))),
);

routes.post('/passkey', async (c) => {
  const answer = await bodyOf(c, passkeyAnswer);
  await admit(c, await (await passkeys()).holderOfPasskey(c.env.site.core, publicUrlOf(c), answer as never), 'passkey');
  return c.json({});
});

routes.post('/new-passkey/options', signedIn, async (c) =>
  c.json(await (await passkeys()).creationOptions(c.env.site.core, publicUrlOf(c), personOf(c))),
);

routes.post('/new-passkey', signedIn, async (c) => {
  const [person, answer] = [personOf(c), await bodyOf(c, passkeyAnswer)];
  await (await passkeys()).addPasskey(c.env.site.core, publicUrlOf(c), person, answer as never);
  return c.json({});
});

routes.post('/oidc', async (c) => {
  const asked = await bodyOf(c, z.object({ next }));
  const { url, state } = await (await oidc()).beginOidc(c.env.site.core, publicUrlOf(c), asked.next);
  keepCookie(c, 'signalbox-oidc', state, 10 * 60_000);
  return c.json({ url });
});

routes.get('/oidc/callback', async (c) => {
  const { site } = c.env;
  const state = getCookie(c, cookieName(site, 'signalbox-oidc')) ?? '';
  try {
    const back = await (await oidc()).finishOidc(site.core, publicUrlOf(c), state, new URL(c.req.url).search);
    await admit(c, back.person, 'oidc');
    return c.redirect(`/${back.next}`);
  } catch (error) {
    log(site.core, 'info', `A sign-in by OpenID Connect was refused: ${messageOf(error)}`);
    return c.redirect(`/#/sign-in?problem=${codeOf(error) === 'unknown-person' ? 'unknown-person' : 'failed'}`);
  }
});

function publicUrlOf({ env: { site } }: Exchange): URL {
  if (site.publicUrl) return site.publicUrl;
  throw new SignalboxError('not-found', 'Nobody signs in here. "signalbox serve --listen" serves a team.');
}

/** Only the last forwarded address is the proxy's own word. One subscriber has a whole IPv6 /64. */
function clientOf({ env: { site, incoming }, req }: Exchange): string {
  const forwarded = site.isProxied ? req.header('x-forwarded-for')?.split(',').at(-1)?.trim() : undefined;
  const address = forwarded || incoming.socket.remoteAddress || '';
  return isIP(address) === 6 && !address.includes('.') ? address.split(':', 4).join(':') : address;
}

/** Only our own page may post, or another site could sign a visitor in as someone else. */
async function bodyOf<Schema extends z.ZodType>(c: Exchange, schema: Schema): Promise<z.output<Schema>> {
  if (c.req.header('origin') !== publicUrlOf(c).origin)
    throw new SignalboxError('forbidden', `Sign in at ${publicUrlOf(c).origin}.`);
  const parsed = schema.safeParse(await c.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new SignalboxError('invalid-request', z.prettifyError(parsed.error));
}

function personOf({ var: { principal } }: Exchange): string {
  if (mayAddPasskey(principal)) return principal.name;
  throw new SignalboxError('forbidden', 'Sign in with a link or a passkey to add a passkey.');
}

async function admit(c: Exchange, person: string, method: SignInMethod): Promise<void> {
  const { site, incoming } = c.env;
  await spend(site.core, 'browser', browserSecretOf(site, incoming.headers) ?? '');
  keepCookie(c, 'signalbox', await signIn(site.core, person, method), browserMs(method));
  log(site.core, 'info', `${person} signed in by ${method}`);
}

function keepCookie(c: Exchange, purpose: Parameters<typeof cookieName>[1], value: string, lastsMs: number): void {
  const secure = c.env.site.publicUrl?.protocol === 'https:';
  const options = { httpOnly: true, sameSite: 'Lax', secure, maxAge: lastsMs / 1000 } as const;
  setCookie(c, cookieName(c.env.site, purpose), value, options);
}
