import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { app } from 'electron';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';

/** Acts on a change only, so that turning it off in the system's own settings lasts. */
export function followLoginPreference(core: Core): void {
  let applied = readPreferences(core).startAtLogin;
  core.events.subscribe((event) => {
    if (event.type !== 'changed' || event.topic !== 'settings') return;
    const wanted = readPreferences(core).startAtLogin;
    if (wanted === applied) return;
    applied = wanted;
    try {
      startAtLogin(core, wanted);
    } catch (error) {
      log(core, 'error', error);
    }
  });
}

function startAtLogin({ env }: Core, openAtLogin: boolean): void {
  const args = [...(app.isPackaged ? [] : [app.getAppPath()]), '--at-login'];
  if (process.platform !== 'linux') return app.setLoginItemSettings({ openAtLogin, args });

  // Electron has no login items on Linux, where desktops start what is listed in this folder.
  const file = join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'autostart', 'signalbox-desktop.desktop');
  if (!openAtLogin) return rmSync(file, { force: true });
  const command = [env.APPIMAGE ?? process.execPath, ...args].map(quoteForDesktopEntry).join(' ');
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `[Desktop Entry]\nType=Application\nName=Signalbox\nExec=${command}\n`);
}

/** An entry's `Exec` is unescaped twice: as a value, and then as a command. */
function quoteForDesktopEntry(word: string): string {
  const quoted = word.replaceAll(/["`$\\]/g, String.raw`\$&`);
  return `"${quoted.replaceAll('\\', '\\\\').replaceAll('%', '%%')}"`;
}
