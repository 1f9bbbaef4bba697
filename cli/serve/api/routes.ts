import { publicLink } from '#core/features/people/public-link.ts';
import { routesAt, signedIn } from '../routes.ts';
import { INBOX_OPERATIONS } from './inbox.ts';
import { openApiDocument } from './openapi.ts';
import { answer, workspaceOf } from './operation.ts';
import { SESSION_OPERATIONS } from './sessions.ts';
import { VERIFICATION_OPERATIONS } from './verification.ts';

const OPERATIONS = [...SESSION_OPERATIONS, ...INBOX_OPERATIONS, ...VERIFICATION_OPERATIONS];

export const routes = routesAt('/api/v1');

routes.use(signedIn);

routes.get('/me', (c) => c.json(c.var.principal));

routes.get('/openapi.json', async (c) => {
  const workflows = await c.var.call('workflows.list', {}, workspaceOf(c).id);
  const origin = (await publicLink(c.env.site.core, ''))?.replace(/\/$/, '') ?? new URL(c.req.url).origin;
  return c.json(openApiDocument(OPERATIONS, workflows, origin));
});

for (const operation of OPERATIONS) {
  const path = operation.path.replaceAll(/\{(\w+)\}/g, (_, name) => (name === 'path' ? ':path{.+}' : `:${name}`));
  routes.on(operation.method, path, (c) => answer(operation, c));
}
