import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, vi } from 'vitest';
import which from 'which';

export const hasSecretService = ['dbus-daemon', 'dbus-send', 'gnome-keyring-daemon'].every((name) =>
  which.sync(name, { nothrow: true }),
);

/** The environment that reaches a keychain. On Linux that is GNOME Keyring, on a bus of the tests' own. */
export function systemKeychain() {
  const env = { SIGNALBOX_KEYCHAIN: '' };
  beforeAll(async () => {
    if (process.platform !== 'linux') return undefined;
    const HOME = mkdtempSync(join(tmpdir(), 'signalbox-'));
    env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${join(HOME, 'bus')}`;
    vi.stubEnv('DBUS_SESSION_BUS_ADDRESS', env.DBUS_SESSION_BUS_ADDRESS);
    const run = execa({ env: { ...env, HOME, PATH: process.env.PATH }, extendEnv: false, reject: false });
    const bus = run`dbus-daemon --session --nofork --print-address --address=${env.DBUS_SESSION_BUS_ADDRESS}`;
    await once(bus.stdout, 'data');
    const keyring = run({ input: 'password' })`gnome-keyring-daemon --foreground --unlock --components=secrets`;
    const names = () => run`dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames`;
    await vi.waitFor(async () => expect((await names()).stdout).toContain('org.freedesktop.secrets'), 20_000);
    return async () => {
      for (const daemon of [keyring, bus]) daemon.kill();
      await Promise.all([keyring, bus]);
      rmSync(HOME, { recursive: true, force: true });
    };
  });
  return env;
}
