import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { nestsTooDeep, parseJson } from '#core/domain/basics/json.ts';
import { storeAccessOf } from '#core/features/people/credentials.ts';
import { addEntry, latestEntries } from '#core/features/people/verdicts.ts';
import {
  MAX_BYTES,
  MAX_KEYS,
  recordKey,
  scopesToPublish,
  sharedRecord,
  type StoreScope,
} from '#core/verify/remote/record.ts';
import { bearerOf } from './callers.ts';
import { routesAt, type Served } from './routes.ts';

/** artifactize's team store. */
export const routes = routesAt('/v1');

async function requireScopes(
  c: Context<Served>,
  needed: StoreScope[],
): Promise<{ principal: string; scopes: StoreScope[] }> {
  const access = await storeAccessOf(c.env.site.core, bearerOf(c.env.incoming.headers) ?? '');
  if (!access) throw new SignalboxError('not-signed-in', 'The token is not known here, or was revoked.');
  const missing = needed.find((scope) => !access.scopes.includes(scope));
  if (missing) throw new SignalboxError('forbidden', `The token lacks the scope "${missing}".`);
  return access;
}

async function bodyOf<Schema extends z.ZodType>(c: Context<Served>, schema: Schema): Promise<z.output<Schema>> {
  const json = await Promise.try(parseJson, await c.req.text()).catch(() => undefined);
  const parsed = schema.safeParse(nestsTooDeep(json) ? undefined : json);
  if (parsed.success) return parsed.data;
  throw new SignalboxError('invalid-request', z.prettifyError(parsed.error).slice(0, 2000));
}

// Before any body is read.
routes.use((c, next) => requireScopes(c, []).then(next));
routes.use(
  bodyLimit({ maxSize: MAX_BYTES.full, onError: (c) => c.json({ error: 'Too large.', code: 'too-large' }, 413) }),
);

routes.get('/whoami', async (c) => c.json(await requireScopes(c, [])));

routes.post('/lookup', async (c) => {
  await requireScopes(c, ['read']);
  const { keys } = await bodyOf(c, z.object({ keys: z.array(recordKey).max(MAX_KEYS) }));
  c.header('content-type', 'application/json');
  return stream(c, async (answer) => {
    let part = '{"entries":[';
    let separator = '';
    for await (const json of latestEntries(c.env.site.core, keys)) {
      part += separator + json;
      separator = ',';
      if (part.length < MAX_BYTES.summary) continue;
      await answer.write(part);
      part = '';
    }
    await answer.write(`${part}]}`);
  });
});

routes.put('/entries/:key', async (c) => {
  await requireScopes(c, ['publish']);
  const record = await bodyOf(c, sharedRecord);
  if (record.key !== c.req.param('key')) throw new SignalboxError('invalid-request', 'The record has another key.');
  const { principal } = await requireScopes(c, scopesToPublish(record));
  const created = await addEntry(c.env.site.core, record, principal);
  return c.json({ created }, created ? 201 : 200);
});
