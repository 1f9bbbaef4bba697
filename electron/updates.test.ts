import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { app, dialog } from './testing/electron.ts';
import { checkForUpdates } from './updates.ts';

const autoUpdater = vi.hoisted(() => ({
  checkForUpdates: async () => ({ isUpdateAvailable: true, updateInfo: { version: '9.0.0' } }),
  downloadUpdate: vi.fn(),
  quitAndInstall: vi.fn(),
  once: vi.fn(),
}));
vi.mock('electron', () => import('./testing/electron.ts'));
vi.mock('electron-updater', () => ({ default: { autoUpdater } }));
// macOS would find that Node.js is no signed app.
vi.mock('#core/platform/process/run.ts', () => ({ runProcess: async () => ({ stderr: signature }) }));
let signature = 'Authority=Developer ID Application';
beforeEach(() => void vi.resetAllMocks());

it.each([
  { download: 0, restart: 0, quits: true, downloads: 0, installs: 0 },
  { download: 1, restart: 0, quits: true, downloads: 1, installs: 0 },
  { download: 1, restart: 1, quits: false, downloads: 1, installs: 0 },
  { download: 1, restart: 1, quits: true, downloads: 1, installs: 1 },
])('goes only as far as the user agrees: %o', async ({ download, restart, quits, downloads, installs }) => {
  dialog.showMessageBox.mockResolvedValueOnce({ response: download }).mockResolvedValueOnce({ response: restart });
  await checkForUpdates(tempHost().core, { prepare: async () => quits }, { quiet: true });
  expect(autoUpdater).toMatchObject({ autoDownload: false, autoInstallOnAppQuit: false });
  expect(autoUpdater.downloadUpdate).toHaveBeenCalledTimes(downloads);
  expect(autoUpdater.quitAndInstall).toHaveBeenCalledTimes(installs);
});

it('says why an install failed, and starts the old version again', async () => {
  dialog.showMessageBox.mockResolvedValue({ response: 1 });
  await checkForUpdates(tempHost().core, { prepare: async () => true }, { quiet: true });
  autoUpdater.once.mock.lastCall[1](new Error('The disk is full.'));
  expect(dialog.showErrorBox).toHaveBeenCalledWith('Signalbox could not be updated.', 'The disk is full.');
  expect(app.relaunch).toHaveBeenCalledOnce();
});

it('downloads nothing that an unsigned Mac build could not install', async () => {
  const { core } = tempHost();
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => platform.mockRestore());
  signature = 'Signature=adhoc';
  dialog.showMessageBox.mockResolvedValue({ response: 0 });
  await checkForUpdates(core, {}, { quiet: true });
  expect(dialog.showMessageBox.mock.lastCall[0].detail).toContain('not signed');
  expect(autoUpdater.downloadUpdate).not.toHaveBeenCalled();
});
