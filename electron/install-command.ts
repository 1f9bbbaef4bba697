import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { app, dialog } from 'electron';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { runProcess } from '#core/platform/process/run.ts';
import { launcherFor, MARK } from './command-launcher.ts';

const WRITE_AS_ADMINISTRATOR = `on run {launcher, body}
  set target to quoted form of launcher
  do shell script "mkdir -p /usr/local/bin && printf %s " & quoted form of body & " > " & target & " && chmod 755 " & target with administrator privileges
end run`;

/** Puts `signalbox` on the `PATH`, and says how that went. */
export async function installCommand(env: Environment): Promise<void> {
  const script = join(INSTALLATION, 'bin', 'signalbox.js');
  const { path, text } = launcherFor(process.platform, { executable: process.execPath, script, env });
  try {
    await write(path, text, env);
  } catch (error) {
    const message = 'The signalbox command could not be installed.';
    await dialog.showMessageBox({ type: 'error', message, detail: messageOf(error) });
    return;
  }
  const isFound = env.PATH?.split(delimiter).some((folder) => join(folder, '.') === dirname(path));
  await dialog.showMessageBox({
    message: 'The signalbox command is installed.',
    detail: `It is ${path}. ${isFound ? 'Try' : 'Add that folder to your PATH, then try'} "signalbox --help" in a new terminal.`,
  });
}

async function write(path: string, text: string, env: Environment): Promise<void> {
  // macOS runs an app that was never moved from its download at a path that does not last.
  if (process.platform === 'darwin' && app.isPackaged && !app.isInApplicationsFolder())
    throw new Error('Move Signalbox to the Applications folder first.');
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !(existing.isFile() && readFileSync(path, 'utf8').includes(MARK)))
    throw new Error(`${path} belongs to something else, such as the npm package. Remove it first, or go on using it.`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o755 });
  } catch (error) {
    if (process.platform !== 'darwin' || codeOf(error) !== 'EACCES') throw error;
    const args = ['-e', WRITE_AS_ADMINISTRATOR, path, text];
    const { ending, stderr } = await runProcess({ command: '/usr/bin/osascript', args, cwd: '/', env });
    if (ending.kind !== 'exited' || ending.exitCode !== 0) throw new Error(stderr.toString(), { cause: error });
  }
}
