import { codeOf } from '#core/domain/basics/errors.ts';
import { hostCore, hostSample, hostWorkspace, withCompanions } from '#core/features/hosting/hosting.ts';
import { drain } from '#core/features/operations/drain.ts';
import type { Environment } from '#core/platform/environment.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';
import { warn } from '../command-line.ts';
import { DRAIN_SECONDS } from './drain-option.ts';
import { folderLoss, logToStderr, stopRequest } from './lifetime.ts';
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
  drainSeconds?: number;
  /** Serve what is published in the database of SIGNALBOX_DATABASE_URL. `folder` then has only this machine's `.env`. */
  isShared?: boolean;
  env: Environment;
}

/** Serves the app until the process is told to stop. */
export async function serve({
  folder,
  trusted,
  port,
  team,
  drainSeconds = DRAIN_SECONDS,
  isShared,
  env,
}: ServeOptions): Promise<void> {
  const stop = stopRequest();
  const listen = team?.listen ?? `127.0.0.1:${port ?? USUAL_PORT}`;
  const where = team ? (await import('./team-address.ts')).teamAddressOf({ ...team, listen }) : port;
  const core = hostCore({ kind: 'serve', onNotice: warn }, env);
  try {
    // Before the port opens, so that no request is answered from this machine's own stores.
    const shared =
      isShared && (await (await import('#core/features/cluster/hosts.ts')).hostServer(core, folder ?? '.'));
    await using server = await startServer(core, where ?? USUAL_PORT).catch((error: unknown) => {
      if (where === undefined && codeOf(error) === 'port-in-use') return startServer(core, 0);
      throw error;
    });
    await keysOf(core)
      .migrate()
      .catch((error: unknown) => log(core, 'error', error));
    const workspace =
      shared ||
      (await withCompanions(core, () =>
        folder === undefined ? hostSample(core) : hostWorkspace(core, folder, { trusted }),
      ));
    const stopped = Promise.race([stop.signal, folderLoss(workspace)]);
    logUncaughtErrors(core);
    const place = core.postgres?.place ?? workspace.root;
    log(core, 'info', `Serving ${place}`);
    console.log(server.url);
    console.error(`Serving ${place}. Open the address above in a browser; press Ctrl+C to stop.`);
    if (server.publicUrl) console.error(`That address is yours alone. The team signs in at ${server.publicUrl}.`);
    logToStderr(core);
    if ((await stopped) === 'SIGTERM') await drain(core, drainSeconds * 1000, stop.hurry);
  } finally {
    await core.close();
  }
}
