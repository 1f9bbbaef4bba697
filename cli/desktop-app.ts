import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '#core/platform/environment.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';

export const ELECTRON_PACKAGE: string = join(INSTALLATION, 'node_modules', 'electron');

export function hasDisplay(env: Environment): boolean {
  return process.platform !== 'linux' || !!(env.DISPLAY || env.WAYLAND_DISPLAY);
}

/** The Electron binary of this checkout. Asking the `electron` package would start its download. */
export function findElectron(): string | undefined {
  const name = readTextIfPresent(join(ELECTRON_PACKAGE, 'path.txt'));
  const binary = name && join(ELECTRON_PACKAGE, 'dist', name);
  return binary && existsSync(binary) ? binary : undefined;
}

/** How to start the desktop app: the one that `SIGNALBOX_APP` names, else the one that runs this command, else this checkout's, else an installed one. */
export function findDesktopApp(env: Environment): { command: string; args: string[] } | undefined {
  if (env.SIGNALBOX_APP) return { command: env.SIGNALBOX_APP, args: [] };
  if (process.versions.electron && INSTALLATION.includes('.asar'))
    return { command: env.APPIMAGE ?? process.execPath, args: [] };
  const electron = findElectron();
  if (electron) return { command: electron, args: [INSTALLATION] };
  const installed = [
    ...['/', homedir()].map((top) => join(top, 'Applications/Signalbox.app/Contents/MacOS/Signalbox')),
    join(env.LOCALAPPDATA ?? homedir(), 'Programs/Signalbox/Signalbox.exe'),
    '/opt/Signalbox/signalbox-desktop',
  ].find((path) => existsSync(path));
  return installed ? { command: installed, args: [] } : undefined;
}

/** An editor's terminal may set this, and Electron would then start as plain Node. */
export function desktopEnvironment(env: Environment): Environment {
  return { ...env, ELECTRON_RUN_AS_NODE: undefined };
}
