import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The user's state directory. */
export function homeOf(env: Environment): string {
  if (env.SIGNALBOX_HOME) return resolve(env.SIGNALBOX_HOME);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Signalbox');
  if (process.platform === 'win32') return join(env.LOCALAPPDATA ?? homedir(), 'Signalbox');
  return join(env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'signalbox');
}
