import { safeStorage } from 'electron';
import type { Host } from '#core/workspace/core.ts';

/** On Linux with no secret service, Electron would encrypt with a fixed password. An owner-only file is more honest. */
export async function systemKeychain(): Promise<Host['keychain']> {
  const isMissing =
    process.platform === 'linux' &&
    (safeStorage.getSelectedStorageBackend() === 'basic_text' || !(await safeStorage.isAsyncEncryptionAvailable()));
  if (isMissing) return undefined;
  return {
    encrypt: (secret) => safeStorage.encryptStringAsync(secret),
    decrypt: async (sealed) => (await safeStorage.decryptStringAsync(Buffer.from(sealed))).result,
  };
}
