import type { HttpBindings } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { ApiCaller } from '#core/api/contract.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import type { Principal } from '#core/domain/access/principal.ts';
import { type AnyErrorCode, isOutage, SignalboxError, toErrorData } from '#core/domain/basics/errors.ts';
import { log } from '#core/workspace/logging/log.ts';
import { identify } from './callers.ts';
import type { Site } from './site.ts';

/** What every route is given. The variables are set by `signedIn`. */
export interface Served {
  Bindings: HttpBindings & { site: Site };
  Variables: { principal: Principal; call: ApiCaller };
}

const STATUSES: [ContentfulStatusCode, RegExp][] = [
  // The folder's faults are not the request's.
  [409, /^invalid-(workflow|config|declaration)$/],
  [400, /^(usage$|invalid-|bad-)/],
  [401, /^not-signed-in$/],
  [403, /^(forbidden|untrusted)$/],
  [404, /^(not-found$|unknown-|no-(session|request|workflow|workspace)$)/],
  [413, /^too-(large|long)$/],
  [429, /^too-many-requests$/],
  [500, /^(internal$|storage$|[A-Z])/],
  [503, /^closed$/],
];

/** Whatever else is refused is refused because of how things stand. */
function statusOf(code: AnyErrorCode): ContentfulStatusCode {
  return STATUSES.find(([, codes]) => codes.test(code))?.[0] ?? 409;
}

/** Routes under `base`. What they throw is answered as `{ error, code }`, with the status that fits the code. */
export function routesAt(base: string): Hono<Served> {
  return new Hono<Served>()
    .basePath(base)
    .notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.`, code: 'not-found' }, 404))
    .onError((error, c) => {
      const { code, message } = toErrorData(error);
      // The inbox gives its faults as mere text. The log has the cause, from what the server does unasked.
      if (code === 'storage' && (isOutage(error) || c.env.site.core.postgres?.isInTouch === false))
        return c.json({ error: 'The server cannot reach its database. Try again shortly.', code }, 503);
      const status = statusOf(code);
      if (status === 401) c.header('www-authenticate', 'Bearer');
      if (status === 500) log(c.env.site.core, 'error', error);
      const isForStranger = status === 500 && !c.var.principal;
      return c.json({ error: isForStranger ? "Something failed. The server's log says what." : message, code }, status);
    });
}

/** Lets only a known caller through. A response that is still open when they are revoked is cut off. */
export const signedIn: MiddlewareHandler<Served> = async (c, next) => {
  const { site, incoming, outgoing } = c.env;
  const caller = await identify(site, incoming);
  if (!caller)
    throw new SignalboxError(
      'not-signed-in',
      'Send a valid token as "Authorization: Bearer <token>". "signalbox tokens add" makes one.',
    );
  outgoing.once(
    'close',
    caller.onRevoked(() => outgoing.destroy()),
  );
  c.set('principal', caller.principal);
  c.set('call', callerOf(site.core, caller.principal));
  await next();
};
