import { app, Menu, type MenuItemConstructorOptions } from 'electron';
import * as z from 'zod';
import type { MenuCommand, MenuName } from '#core/api/bridge.ts';
import type { MainWindow } from './window.ts';

type Item = MenuItemConstructorOptions;

export const menuCommands: z.ZodType<MenuCommand[]> = z.array(
  z.object({
    id: z.string(),
    title: z.string(),
    menu: z.enum(['File', 'Edit', 'View', 'Run', 'Go', 'Help']),
    keys: z.string().optional(),
    enabled: z.boolean(),
  }),
);

function acceleratorOf(keys: string): string {
  return keys.replace(/\+\+$/, '+plus').replace('mod', 'CommandOrControl').replace('arrow', '');
}

function separated(...groups: Item[][]): Item[] {
  return groups
    .filter((group) => group.length > 0)
    .flatMap((group, index) => (index > 0 ? [{ type: 'separator' }, ...group] : group));
}

/** Builds the menu bar from the window's command registry, around the items that the system provides. */
export function installMenu(window: MainWindow, commands: MenuCommand[]): void {
  const isMac = process.platform === 'darwin';
  const roles = (...names: Item['role'][]): Item[] =>
    // A system item that a command stands in for is hidden, and still serves its keys in text boxes.
    names.map((role) => ({ role, visible: !commands.some(({ title }) => title.toLowerCase() === role) }));
  const listed = (name: MenuName): Item[] =>
    commands
      .filter(({ menu }) => menu === name)
      .map(({ id, title, keys, enabled }) => ({
        label: title.replaceAll('&', '&&'),
        enabled,
        // macOS registers every accelerator, and a bare key would then be taken from text fields.
        accelerator: keys && (!isMac || keys.includes('mod')) ? acceleratorOf(keys) : undefined,
        // The page handles the keys, as it does in a browser. The menu only shows them.
        registerAccelerator: false,
        click() {
          window.show();
          window.ask({ type: 'command', id });
        },
      }));

  const menus = [
    { label: '&File', submenu: separated(listed('File'), roles(isMac ? 'close' : 'quit')) },
    { label: '&Edit', submenu: separated(roles('undo', 'redo', 'cut', 'copy', 'paste', 'selectAll'), listed('Edit')) },
    {
      label: '&View',
      submenu: separated(
        listed('View'),
        roles('resetZoom', 'zoomIn', 'zoomOut', 'togglefullscreen'),
        app.isPackaged ? [] : roles('reload', 'toggleDevTools'),
      ),
    },
    { label: '&Go', submenu: listed('Go') },
    { label: '&Run', submenu: listed('Run') },
  ].filter(({ submenu }) => submenu.length > 0);
  const help: Item = { role: 'help', label: '&Help', submenu: listed('Help') };
  Menu.setApplicationMenu(
    Menu.buildFromTemplate(isMac ? [{ role: 'appMenu' }, ...menus, { role: 'windowMenu' }, help] : [...menus, help]),
  );
}
