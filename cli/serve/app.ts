import { existsSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { slotsOf } from '#core/engine/session/slots.ts';
import { readAsset } from '#core/platform/assets.ts';
import { routesAt, type Served } from './routes.ts';
import { isMeantFor, type Site } from './site.ts';

/** Each loads when it is first asked for. */
export const MOUNTS: Record<string, () => Promise<{ routes: Hono<Served> }>> = {
  '/api/v1/*': () => import('./api/routes.ts'),
  '/hooks/*': () => import('./hooks.ts'),
  '/metrics': () => import('./metrics.ts'),
  '/v1/*': () => import('./verdicts.ts'),
  '/auth/*': () => import('./sign-in/routes.ts'),
};

export const app = routesAt('/');

// A probe has no token, and names the host by whatever address it has.
app.get('/healthz', (c) => {
  const { workspaces, postgres } = c.env.site.core;
  const [served] = workspaces;
  const isWell = served && existsSync(served.root) && !slotsOf(served).isClosed && postgres?.isInTouch !== false;
  return c.json({ status: isWell ? 'ok' : 'unavailable' }, isWell ? 200 : 503, { 'cache-control': 'no-store' });
});

app.use(async (c, next) => (isMeantFor(c.env.site, c.env.incoming) ? next() : c.text('Forbidden', 403)));

for (const [path, load] of Object.entries(MOUNTS))
  app.all(path, async (c) => (await load()).routes.fetch(c.req.raw, c.env));

app.get('/nonce', (c) => c.text(c.env.site.owner.nonce, 200, { 'cache-control': 'no-store' }));

// The window's files are the same for everyone.
app.get('*', async (c) => {
  const asset = await readAsset(c.req.path);
  const { status, headers, body } = c.env.site.publicUrl
    ? await (await import('./compression.ts')).compressed(c.req.path, asset, c.req.header('accept-encoding'))
    : asset;
  return new Response(body, { status, headers });
});

app.all('*', (c) => c.body(null, 405, { allow: 'GET, HEAD' }));

export function listenerFor(site: Site): RequestListener {
  return getRequestListener((request, bindings) => app.fetch(request, { ...bindings, site }), {
    overrideGlobalObjects: false,
  });
}
