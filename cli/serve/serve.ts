import { codeOf } from '#core/domain/basics/errors.ts';
import { hostCore, hostSample, hostWorkspace, withCompanions } from '#core/features/hosting/hosting.ts';
import { drain } from '#core/features/operations/drain.ts';
import type { Environment } from '#core/platform/environment.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';
import { warn } from '../command-line.ts';
import { folderLoss, logToStderr, stopRequest } from './lifetime.ts';
import { startServer } from './server.ts';

/** A steady port keeps what the browser remembers for the app, such as pane sizes, from one start to the next. */
const USUAL_PORT = 7446;
/** Within the 30 s that Kubernetes allows, and the 90 s of systemd. */
const DRAIN_SECONDS = 20;

export interface ServeOptions {
  /** Unset, the user's copy of the sample is opened. */
  folder?: string;
  /** Whether the command is trust for `folder`. Any other folder asks. */
  trusted: boolean;
  port?: number;
  /** In place of `port`. */
  team?: TeamOptions;
  drainSeconds?: number;
  env: Environment;
}

/** Serves the app until the process is told to stop. */
export async function serve({
  folder,
  trusted,
  port,
  team,
  drainSeconds = DRAIN_SECONDS,
  env,
}: ServeOptions): Promise<void> {
  const stop = stopRequest();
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
    const stopped = Promise.race([stop.signal, folderLoss(workspace)]);
    logUncaughtErrors(core);
    log(core, 'info', `Serving ${workspace.root}`);
    console.log(server.url);
    console.error(`Serving ${workspace.root}. Open the address above in a browser; press Ctrl+C to stop.`);
    if (server.publicUrl) console.error(`That address is yours alone. The team signs in at ${server.publicUrl}.`);
    logToStderr(core);
    if ((await stopped) === 'SIGTERM') await drain(core, drainSeconds * 1000, stop.hurry);
  } finally {
    await core.close();
  }
}
