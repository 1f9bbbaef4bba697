import * as z from 'zod';
import { addServers, removeServer } from '#core/adapters/tools/mcp/edit-config.ts';
import { mcpOf } from '#core/adapters/tools/mcp/servers.ts';
import { method } from '../requests/method.ts';

const named = z.object({ name: z.string() });

export const methods = {
  /** Starts nothing. */
  list: method('edit', z.object({}), (_, { workspace }) => ({
    servers: mcpOf(workspace).list(),
    trusted: workspace.trusted,
  })),

  start: method('edit', named, ({ name }, { workspace }) => mcpOf(workspace).start(name)),

  stop: method('edit', named, ({ name }, { workspace }) => mcpOf(workspace).stop(name)),

  add: method('edit', z.object({ config: z.string().max(100_000) }), ({ config }, { workspace }) => ({
    names: addServers(workspace, config),
  })),

  remove: method('edit', named, async ({ name }, { workspace }) => {
    removeServer(workspace, name);
    await mcpOf(workspace).stop(name);
  }),
};
