import { homedir } from 'node:os';
import type { Environment } from '#core/platform/environment.ts';
import { NETWORK_VARIABLE } from '#core/platform/network/network.ts';
import { runProcess } from '#core/platform/process/run.ts';

const MARK = 'signalbox-variables';

/**
 * The `PATH` and network settings that the user's terminal would have. The Dock and launchers give an app no proxy, and
 * a bare `PATH` on which `npx`, `uvx` and test runners are missing.
 */
export async function loginVariables(env: Environment): Promise<Environment> {
  if (process.platform === 'win32' || env.TERM || !env.SHELL) return {};
  // The mark sets the answer apart from whatever the shell's start-up files print.
  const args = ['-i', '-l', '-c', `echo ${MARK}; /usr/bin/env`];
  const { stdout } = await runProcess({ command: env.SHELL, args, cwd: homedir(), env, timeoutMs: 5000 });
  const printed = stdout.toString().split(new RegExp(`${MARK}\\r?\\n`))[1] ?? '';
  const found = new Map(Array.from(printed.matchAll(/^(\w+)=(.*)/gm), ([, name = '', value]) => [name, value]));
  const folders = [found.get('PATH'), env.PATH].flatMap((path) => path?.split(':') ?? []);
  const network = [...found].filter(([name]) => NETWORK_VARIABLE.test(name));
  return { ...Object.fromEntries(network), PATH: [...new Set(folders)].join(':') };
}
