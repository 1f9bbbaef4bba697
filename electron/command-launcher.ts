import { homedir } from 'node:os';
import { join, win32 } from 'node:path';
import type { Environment } from '#core/platform/environment.ts';

/** Tells our launcher from another program of that name, which is never replaced. */
export const MARK = 'Installed by the Signalbox app';

/** The installed app: its executable, which Electron lets run as Node.js, and the command line in its archive. */
interface Installed {
  executable: string;
  script: string;
  env: Environment;
}

/** The file that makes `signalbox` a command, in a folder that the system puts on the `PATH`. */
export function launcherFor(platform: NodeJS.Platform, installed: Installed): { path: string; text: string } {
  const { executable, script, env } = installed;
  if (platform === 'win32') {
    return {
      path: win32.join(env.LOCALAPPDATA ?? '', 'Microsoft/WindowsApps/signalbox.cmd'),
      text: batchFile(installed),
    };
  }
  const words = env.APPIMAGE ? inAppImage(env.APPIMAGE) : [executable, script];
  const quoted = words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  return {
    path: platform === 'darwin' ? '/usr/local/bin/signalbox' : join(env.HOME ?? homedir(), '.local/bin/signalbox'),
    text: `#!/bin/sh\n# ${MARK}\nELECTRON_RUN_AS_NODE=1 exec ${quoted.join(' ')} "$@"\n`,
  };
}

/**
 * An AppImage is mounted somewhere else at each start. Its own launcher may put `--no-sandbox` first, which Node.js
 * would refuse, unless it is among the arguments already. Here it holds the place of the script's name.
 */
function inAppImage(file: string): string[] {
  const start = `process.argv[1] = path.join(process.env.APPDIR, "resources/app.asar/bin/signalbox.js");
process.execArgv = [];
import(url.pathToFileURL(process.argv[1]));`;
  return [file, '-e', start, '--', '--no-sandbox'];
}

/** A batch file is read in the console's code page, so the user's name, which may be in any script, is left to Windows. */
function batchFile({ executable, script, env }: Installed): string {
  const escape = (path: string): string => path.replaceAll('%', '%%');
  const base = env.LOCALAPPDATA;
  const word = (path: string): string =>
    base && path.startsWith(base) ? `"%LOCALAPPDATA%${escape(path.slice(base.length))}"` : `"${escape(path)}"`;
  const command = `@${word(executable)} ${word(script)} %*`;
  const codePage = /^\p{ASCII}*$/u.test(command) ? [] : ['@chcp 65001 >nul'];
  return [`@rem ${MARK}`, '@setlocal', ...codePage, '@set ELECTRON_RUN_AS_NODE=1', command, ''].join('\r\n');
}
