import { rmSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { app, BrowserWindow } from './testing/electron.ts';

vi.mock('electron', () => import('./testing/electron.ts'));

it("prints a line for each part and exits, in a state directory that is not the user's", async () => {
  const home = tempFolder();
  vi.stubEnv('SIGNALBOX_HOME', home);
  vi.stubEnv('TERM', 'dumb');
  const print = vi.spyOn(console, 'log').mockImplementation(() => {});
  process.argv = ['signalbox-desktop', '--smoke-test'];
  await import('./main.ts');
  expect(process.env.SIGNALBOX_HOME).not.toBe(home);
  onTestFinished(() => rmSync(process.env.SIGNALBOX_HOME, { recursive: true, force: true, maxRetries: 5 }));

  const { webContents } = await vi.waitUntil(() => BrowserWindow.all[0]);
  await vi.waitUntil(() => webContents.executeJavaScript.mock.calls.length > 1, 30_000);
  expect(print).not.toHaveBeenCalled();
  webContents.executeJavaScript.mockResolvedValue(true);

  await vi.waitUntil(() => app.exit.mock.lastCall, 50_000);
  expect(print.mock.calls.flat()).toEqual(Array(4).fill(expect.stringMatching(/^ok /)));
  expect(app.exit).toHaveBeenCalledWith(0);
});
