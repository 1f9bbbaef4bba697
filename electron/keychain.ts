import { safeStorage } from 'electron';
import type { Host } from '#core/core.ts';

/** On Linux with no secret service, Electron would encrypt with a fixed password. An owner-only file is more honest. */
export function systemKeychain(): Host['keychain'] {
  const isMissing =
    process.platform === 'linux' &&
    (safeStorage.getSelectedStorageBackend() === 'basic_text' || !safeStorage.isEncryptionAvailable());
  if (isMissing) return undefined;
  return {
    encrypt: (secret) => safeStorage.encryptString(secret),
    decrypt: (sealed) => safeStorage.decryptString(Buffer.from(sealed)),
  };
}
