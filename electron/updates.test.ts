import { beforeEach, expect, it, vi } from 'vitest';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { dialog } from './testing/electron.ts';
import { checkForUpdates } from './updates.ts';

const autoUpdater = vi.hoisted(() => ({
  checkForUpdates: async () => ({ isUpdateAvailable: true, updateInfo: { version: '9.0.0' } }),
  downloadUpdate: vi.fn(),
  quitAndInstall: vi.fn(),
  once: vi.fn(),
}));
vi.mock('electron', () => import('./testing/electron.ts'));
vi.mock('electron-updater', () => ({ default: { autoUpdater } }));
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
