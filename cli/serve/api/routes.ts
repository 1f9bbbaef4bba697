import { routesAt, signedIn } from '../routes.ts';

export const routes = routesAt('/api/v1');

routes.use(signedIn);

routes.get('/me', (c) => c.json(c.var.principal));
