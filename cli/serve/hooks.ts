import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { answerWebhook } from '#core/features/automation/webhooks.ts';
import { routesAt } from './routes.ts';

export const routes = routesAt('/hooks');

// On several machines, each server takes webhooks. On one, they have a port of their own, on loopback.
routes.all('/*', async (c) => {
  const { site, incoming, outgoing } = c.env;
  if (!site.core.current?.machine) return c.notFound();
  await answerWebhook(site.core.current, incoming, outgoing, () => {});
  return RESPONSE_ALREADY_SENT;
});
