import { hostWorker } from '#core/features/cluster/hosts.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { drain } from '#core/features/operations/drain.ts';
import type { Environment } from '#core/platform/environment.ts';
import type { Need } from '#core/workspace/core.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { warn } from '../command-line.ts';
import { logToStderr, stopRequest } from './lifetime.ts';

interface WorkOptions {
  root: string;
  has: Need[];
  drainSeconds: number;
  env: Environment;
}

/** Runs a worker until the process is told to stop. */
export async function work({ root, has, drainSeconds, env }: WorkOptions): Promise<void> {
  const stop = stopRequest();
  const core = createCore({ kind: 'serve', trusts: () => true, onNotice: warn }, env);
  try {
    await using worker = await hostWorker(core, root, has);
    logUncaughtErrors(core);
    console.log(`Working for ${worker.place}. Press Ctrl+C to stop.`);
    logToStderr(core);
    log(core, 'info', 'Working', { has });
    if ((await stop.signal) === 'SIGTERM') await drain(core, drainSeconds * 1000, stop.hurry);
  } finally {
    await core.close();
  }
}
