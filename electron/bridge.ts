import { dialog, ipcMain, nativeTheme } from 'electron';
import * as z from 'zod';
import { dispatch } from '#core/api/dispatcher.ts';
import { OWNER } from '#core/domain/access/principal.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { Core } from '#core/workspace/core.ts';
import { CHANNELS } from './channels.ts';
import { isAppUrl } from './hardening.ts';
import { installCommand } from './install-command.ts';
import { installMenu, menuCommands } from './menu.ts';
import type { MainWindow } from './window.ts';

interface BridgeOptions {
  /** Calls wait for it, so that the window can load while the workspaces open. */
  started: Promise<unknown>;
  checkForUpdates: () => Promise<void>;
}

/** The main process's end of the preload bridge. Only the top frame of the app's own window is answered. */
export function connectBridge(core: Core, window: MainWindow, { started, checkForUpdates }: BridgeOptions): void {
  function handle<Schema extends z.ZodType>(
    channel: string,
    schema: Schema,
    answer: (input: z.output<Schema>) => unknown,
  ): void {
    ipcMain.handle(channel, ({ sender, senderFrame }, input: unknown) => {
      if (!window.owns(sender) || senderFrame?.parent !== null || !isAppUrl(senderFrame.url)) {
        throw new Error('Only the Signalbox window may use this channel.');
      }
      return answer(schema.parse(input));
    });
  }

  handle(CHANNELS.call, z.string(), async (json) => {
    await started;
    return JSON.stringify(await dispatch(core, OWNER, parseJson(json)));
  });
  handle(CHANNELS.chooseFolder, z.undefined(), async () => {
    const { filePaths } = await dialog.showOpenDialog(window.show(), {
      properties: ['openDirectory', 'createDirectory'],
    });
    return filePaths[0];
  });
  handle(CHANNELS.setMenu, menuCommands, (commands) => installMenu(window, commands));
  handle(CHANNELS.setTheme, z.enum(['system', 'light', 'dark']), (theme) => void (nativeTheme.themeSource = theme));
  handle(CHANNELS.checkForUpdates, z.undefined(), checkForUpdates);
  handle(CHANNELS.installCommand, z.undefined(), () => installCommand(core.env));

  core.events.subscribe((event) => window.send(CHANNELS.event, event));
}
