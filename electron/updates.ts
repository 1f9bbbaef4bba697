import { app, dialog } from 'electron';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import type { Quitter } from './quit.ts';

async function agrees(message: string, detail: string, yes: string): Promise<boolean> {
  const buttons = ['Not now', yes];
  return (await dialog.showMessageBox({ type: 'question', message, detail, buttons, cancelId: 0 })).response === 1;
}

/** Nothing is downloaded or installed until the user agrees. A `quiet` check speaks only of an update that it finds. */
export async function checkForUpdates(core: Core, quitter: Quitter, { quiet }: { quiet: boolean }): Promise<void> {
  const tell = async (message: string, detail?: string): Promise<void> => {
    if (!quiet) await dialog.showMessageBox({ message, detail });
  };
  try {
    const { autoUpdater } = (await import('electron-updater')).default;
    autoUpdater.autoDownload = false;
    autoUpdater.autoInstallOnAppQuit = false;
    autoUpdater.logger = null;
    const found = await autoUpdater.checkForUpdates();
    if (!found) return await tell('This copy does not update itself.', 'Only the installed app does.');
    if (!found.isUpdateAvailable) return await tell(`Signalbox ${app.getVersion()} is the latest version.`);

    const { version } = found.updateInfo;
    if (!(await agrees(`Signalbox ${version} is available.`, `You have ${app.getVersion()}.`, 'Download'))) return;
    quiet = false;
    await autoUpdater.downloadUpdate();
    if (!(await agrees(`Signalbox ${version} is ready.`, 'The app restarts to install it.', 'Restart'))) return;
    if (!(await quitter.prepare())) return;
    // The core is closed by now, so a failed install must not leave the app half alive.
    autoUpdater.once('error', () => app.quit());
    autoUpdater.quitAndInstall();
  } catch (error) {
    log(core, 'error', error);
    await tell('Signalbox could not be updated.', messageOf(error).split('\n')[0]);
  }
}
