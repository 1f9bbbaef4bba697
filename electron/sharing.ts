import type { Core } from '#core/workspace/core.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';

/** The server of `signalbox serve --listen`, on the desktop app's own core. */
export async function serveTeam(core: Core, options: TeamOptions): Promise<AsyncDisposable> {
  const { teamAddressOf } = await import('../cli/serve/team-address.ts');
  return (await import('../cli/serve/server.ts')).startServer(core, teamAddressOf(options));
}
