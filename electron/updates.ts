import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, dialog, shell } from 'electron';
import { messageOf } from '#core/domain/basics/errors.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { runProcess } from '#core/platform/process/run.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import type { Quitter } from './quit.ts';

const FAILED = 'Signalbox could not be updated.';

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
    const available = `Signalbox ${version} is available.`;
    if (await isUnsignedOnMac()) return await offerDownloadPage(available);
    if (!(await agrees(available, `You have ${app.getVersion()}.`, 'Download'))) return;
    quiet = false;
    await autoUpdater.downloadUpdate();
    if (!(await agrees(`Signalbox ${version} is ready.`, 'The app restarts to install it.', 'Restart'))) return;
    if (!(await quitter.prepare())) return;
    // The core is closed by now, so after a failed install the version that is there starts anew.
    autoUpdater.once('error', (error) => {
      log(core, 'error', error);
      dialog.showErrorBox(FAILED, messageOf(error));
      app.relaunch();
      app.quit();
    });
    autoUpdater.quitAndInstall();
  } catch (error) {
    log(core, 'error', error);
    await tell(FAILED, messageOf(error).split('\n')[0]);
  }
}

/** A build with no certificate has an ad hoc signature, which names no authority. */
async function isUnsignedOnMac(): Promise<boolean> {
  if (process.platform !== 'darwin') return false;
  const args = ['--display', '--verbose=2', process.execPath];
  const { stderr } = await runProcess({ command: '/usr/bin/codesign', args, cwd: '/', env: {} });
  return !stderr.includes('Authority=');
}

async function offerDownloadPage(message: string): Promise<void> {
  if (
    !(await agrees(
      message,
      'This copy is not signed, so macOS does not let it update itself.',
      'Open the download page',
    ))
  )
    return;
  // electron-builder writes the home page into the packed manifest.
  const { homepage }: { homepage?: string } = JSON.parse(readFileSync(join(INSTALLATION, 'package.json'), 'utf8'));
  await shell.openExternal(`${homepage}/releases/latest`);
}
