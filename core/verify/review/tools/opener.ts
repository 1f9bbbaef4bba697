import { once } from 'node:events';
import { spawn } from 'cross-spawn';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import { toolError } from './output.ts';

const OPENER_TIMEOUT_MS = 3000;

/** Hands an absolute path or a web address to the system's opener, and leaves whatever that starts running. */
export async function openWithSystem(target: string, env: Environment): Promise<void> {
  const windows = process.platform === 'win32';
  const opener = windows ? 'explorer.exe' : process.platform === 'darwin' ? 'open' : 'xdg-open';
  const child = spawn(opener, [target], { env, stdio: 'ignore', detached: true });
  const signal = AbortSignal.timeout(OPENER_TIMEOUT_MS);
  const [exitCode] = await once(child, 'exit', { signal }).catch((error: unknown) => {
    child.unref();
    throw toolError(
      signal.aborted ? `${opener} did not confirm within 3 seconds.` : `Cannot start ${opener}: ${messageOf(error)}`,
    );
  });
  // Explorer exits with 1 even when it succeeds.
  if (exitCode !== 0 && !windows) throw toolError(`${opener} could not open ${target}.`);
}
