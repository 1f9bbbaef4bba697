import { homedir } from 'node:os';
import type { Environment } from '#core/platform/environment.ts';
import { runProcess } from '#core/platform/process/run.ts';

const MARK = 'signalbox-path';

/**
 * The `PATH` that the user's terminal would have. The Dock and launchers give an app a bare one, on which `npx`, `uvx`
 * and test runners are missing.
 */
export async function loginPath(env: Environment): Promise<string | undefined> {
  if (process.platform === 'win32' || env.TERM || !env.SHELL) return env.PATH;
  // The mark sets the answer apart from whatever the shell's start-up files print.
  const args = ['-i', '-l', '-c', `echo ${MARK}; /usr/bin/env printenv PATH`];
  const { stdout } = await runProcess({ command: env.SHELL, args, cwd: homedir(), env, timeoutMs: 5000 });
  const found = new RegExp(`${MARK}\\r?\\n(.+)`).exec(stdout.toString())?.[1];
  const folders = [found, env.PATH].flatMap((path) => path?.split(':') ?? []);
  return [...new Set(folders)].join(':');
}
