import { codeOf } from '#core/domain/basics/errors.ts';
import { hostCore, hostSample, hostWorkspace, withCompanions } from '#core/features/hosting/hosting.ts';
import type { Environment } from '#core/platform/environment.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';
import { warn } from '../command-line.ts';
import { startServer } from './server.ts';

/** A steady port keeps what the browser remembers for the app, such as pane sizes, from one start to the next. */
const USUAL_PORT = 7446;

export interface ServeOptions {
  /** Unset, the user's copy of the sample is opened. */
  folder?: string;
  /** Whether the command is trust for `folder`. Any other folder asks. */
  trusted: boolean;
  port?: number;
  /** In place of `port`. */
  team?: TeamOptions;
  env: Environment;
}

/** Serves the app until the process is told to stop. */
export async function serve({ folder, trusted, port, team, env }: ServeOptions): Promise<void> {
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
  });
  const listen = team?.listen ?? `127.0.0.1:${port ?? USUAL_PORT}`;
  const where = team ? (await import('./team-address.ts')).teamAddressOf({ ...team, listen }) : port;
  const core = hostCore({ kind: 'serve', onNotice: warn }, env);
  try {
    await using server = await startServer(core, where ?? USUAL_PORT).catch((error: unknown) => {
      if (where === undefined && codeOf(error) === 'port-in-use') return startServer(core, 0);
      throw error;
    });
    await keysOf(core)
      .migrate()
      .catch((error: unknown) => log(core, 'error', error));
    const workspace = await withCompanions(core, () =>
      folder === undefined ? hostSample(core) : hostWorkspace(core, folder, { trusted }),
    );
    logUncaughtErrors(core);
    log(core, 'info', `Serving ${workspace.root}`);
    console.log(server.url);
    console.error(`Serving ${workspace.root}. Open the address above in a browser; press Ctrl+C to stop.`);
    if (server.publicUrl) console.error(`That address is yours alone. The team signs in at ${server.publicUrl}.`);
    await stopped;
  } finally {
    await core.close();
  }
}
