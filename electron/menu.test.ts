import { expect, it, onTestFinished, vi } from 'vitest';
import { installMenu } from './menu.ts';
import { Menu } from './testing/electron.ts';

vi.mock('electron', () => import('./testing/electron.ts'));

const KEYS = ['mod+s', 'f', 'shift+a', 'alt+arrowup', undefined];

it.each([
  ['darwin', ['CommandOrControl+s', undefined, undefined, undefined, undefined]],
  ['win32', ['CommandOrControl+s', 'f', 'shift+a', 'alt+up', undefined]],
])('takes no key from text fields on %s, where the accelerators are %j', (platform, accelerators) => {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  onTestFinished(() => spy.mockRestore());
  installMenu(
    {},
    KEYS.map((keys) => ({ id: 'a', title: 'A', menu: 'Run', keys, enabled: true })),
  );
  const { submenu } = Menu.setApplicationMenu.mock.lastCall[0].find(({ label }) => label === '&Run');
  expect(submenu).toMatchObject(accelerators.map((accelerator) => ({ accelerator, registerAccelerator: false })));
});
