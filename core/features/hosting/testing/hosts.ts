import { onTestFinished } from 'vitest';
import { callerOf } from '#core/api/dispatcher.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { hostCore } from '../hosting.ts';

/** A long-lived host's core, which trusts nothing yet. */
export function tempHost(env = {}) {
  const core = hostCore(
    { kind: 'desktop' },
    { PATH: process.env.PATH, SIGNALBOX_HOME: tempFolder(), SIGNALBOX_KEYCHAIN: 'off', ...env },
  );
  onTestFinished(() => core.close());
  return { core, call: callerOf(core) };
}
