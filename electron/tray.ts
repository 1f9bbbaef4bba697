import { app, Menu, nativeImage, Tray } from 'electron';
import type { Core } from '#core/workspace/core.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import { ICON, type MainWindow } from './window.ts';

/** Shows the tray icon for as long as the preference for it is on. */
export function followTrayPreference(core: Core, window: MainWindow): void {
  let tray: Tray | undefined;
  function apply(): void {
    if (readPreferences(core).tray) {
      tray ??= createTray(window);
    } else {
      tray?.destroy();
      tray = undefined;
    }
  }
  apply();
  core.events.subscribe((event) => event.type === 'changed' && event.topic === 'settings' && apply());
}

function createTray(window: MainWindow): Tray {
  const width = process.platform === 'darwin' ? 20 : 32;
  const tray = new Tray(nativeImage.createFromPath(ICON).resize({ width, quality: 'best' }));
  tray.setToolTip('Signalbox');
  tray.setContextMenu(
    Menu.buildFromTemplate([
      { label: 'Open Signalbox', click: () => window.show() },
      { label: 'Open the inbox', click: () => window.show('/inbox') },
      { type: 'separator' },
      { label: 'Quit', click: () => app.quit() },
    ]),
  );
  // On macOS a click opens the menu.
  if (process.platform !== 'darwin') tray.on('click', () => window.show());
  return tray;
}
