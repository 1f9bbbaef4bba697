import * as z from 'zod';
import { tokensOf } from '#core/adapters/oauth/tokens.ts';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import {
  listConnections,
  removeConnection,
  saveConnection,
  testConnection,
} from '#core/features/connections/connections.ts';
import { method } from '../requests/method.ts';

const named = z.object({ name: z.string().max(200) });
/** A connection or an MCP server. */
const account = named.extend({ of: z.enum(['connection', 'server']) });

const signIns = () => import('#core/features/connections/sign-ins.ts');

export const methods = {
  list: method('edit', z.object({}), async (_, { workspace }) => ({
    connections: await listConnections(workspace),
    trusted: workspace.trusted,
  })),

  save: method(
    'administer',
    named.extend({ values: jsonObject, secret: z.string().max(20_000).optional(), replace: z.boolean().optional() }),
    (input, { workspace }) => saveConnection(workspace, input),
  ),

  remove: method('administer', named, ({ name }, { workspace }) => removeConnection(workspace, name)),

  test: method('edit', named, ({ name }, { workspace }) => testConnection(workspace, name)),

  signIn: method('administer', account, async (input, { workspace }) =>
    (await signIns()).startSignIn(workspace, input),
  ),

  /** Answers when the sign-in that was begun last has ended. */
  signedIn: method('administer', account.extend({ wait: z.boolean().default(false) }), async (input, { workspace }) =>
    (await signIns()).awaitSignIn(workspace, input, input.wait),
  ),

  signOut: method('administer', account, (input, { workspace }) => tokensOf(workspace).signOut(input)),
};
