import { routesAt, signedIn } from './routes.ts';

export const routes = routesAt('/metrics');

routes.get('/', signedIn, async (c) =>
  c.text(await c.var.call('app.metrics', {}), 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }),
);
