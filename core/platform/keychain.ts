import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import type { Entry } from '@napi-rs/keyring';
import { orNothing } from '#core/domain/basics/errors.ts';
import type { Environment } from './environment.ts';

// The keychain holds one random key, a vault, that seals the others. So the system asks for permission once, and a token
// may be longer than the 2,560 bytes of a Windows credential.

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface Sealed {
  /** The keychain's entry that opens it. */
  vault: string;
  secret: string;
}

function entryOf(vault: string): Entry {
  const keyring: { Entry: typeof Entry } = createRequire(import.meta.url)('@napi-rs/keyring');
  // Left to itself, the library falls back on the kernel's keyring, which a restart empties.
  return new keyring.Entry('Signalbox', vault, { linux: { store: 'secret-service' } });
}

/** The macOS Keychain, Windows' Credential Manager, or the Secret Service on Linux. */
export class Keychain {
  readonly #isWanted: boolean;
  readonly #vaults = new Map<string, Buffer>();

  constructor(env: Environment) {
    this.#isWanted =
      env.SIGNALBOX_KEYCHAIN !== 'off' && (process.platform !== 'linux' || !!env.DBUS_SESSION_BUS_ADDRESS);
  }

  get isAvailable(): boolean {
    return this.#vaults.size > 0 || this.#read('probe') !== undefined;
  }

  /** Seals with the first of `vaults` that opens, or with a new one. Only the same `purpose` opens it again. */
  seal(text: string, purpose: string, vaults: readonly string[]): Sealed {
    const [vault, key] = this.#firstOpen([...this.#vaults.keys(), ...vaults]) ?? this.#createVault();
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(purpose));
    const body = Buffer.concat([cipher.update(text), cipher.final()]);
    return { vault, secret: Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64') };
  }

  /** Nothing if the keychain is locked or another machine's, or the text was changed. */
  open({ vault, secret }: Sealed, purpose: string): string | undefined {
    const [, key] = this.#firstOpen([vault]) ?? [];
    if (!key) return undefined;
    const bytes = Buffer.from(secret, 'base64');
    return orNothing(() => {
      const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
    });
  }

  #firstOpen(vaults: readonly string[]): [vault: string, key: Buffer] | undefined {
    for (const vault of new Set(vaults)) {
      const key = this.#vaults.get(vault) ?? Buffer.from(this.#read(vault) ?? '', 'base64');
      if (key.length === 0) continue;
      this.#vaults.set(vault, key);
      return [vault, key];
    }
    return undefined;
  }

  /** Under a name of its own, so that two processes which both make one cannot replace each other's. */
  #createVault(): [vault: string, key: Buffer] {
    const [vault, key] = [`keys-${randomUUID()}`, randomBytes(32)];
    entryOf(vault).setPassword(key.toString('base64'));
    this.#vaults.set(vault, key);
    return [vault, key];
  }

  /** Null if there is no such entry, and undefined if the keychain does not answer. */
  #read(vault: string): string | null | undefined {
    return this.#isWanted ? orNothing(() => entryOf(vault).getPassword()) : undefined;
  }
}
