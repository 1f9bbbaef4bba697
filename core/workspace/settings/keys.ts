import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { type Secret } from '#core/platform/secrets.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

/** `secret` is base64 from the keychain when `sealed`, else the key itself. */
interface SavedKey {
  name: string;
  endpoint: string;
  secret: string;
  sealed: boolean;
}

/** Saved keys. Each is stored with its endpoint, and is handed out for that endpoint only. */
class Keys {
  readonly #core: Core;
  readonly #file: SettingsFile<{ keys: SavedKey[] }>;
  /** What the keychain has opened, by its sealed form, so that using or masking a key never waits. */
  readonly #unsealed = new Map<string, string>();
  #readable?: { of: SavedKey[]; secrets: Secret[] };

  constructor(core: Core) {
    this.#core = core;
    this.#file = new SettingsFile<{ keys: SavedKey[] }>(core, 'keys.json', { keys: [] }, () =>
      z.object({
        keys: z.array(z.object({ name: z.string(), endpoint: z.string(), secret: z.string(), sealed: z.boolean() })),
      }),
    );
  }

  /** Opens the sealed keys. Only the desktop app seals any, and it has one instance, so it does this once at its start. */
  async unseal(): Promise<void> {
    const { keychain } = this.#core.host;
    if (!keychain) return;
    for (const { secret } of this.#file.read().keys.filter(({ sealed }) => sealed)) {
      // A locked keychain, or a state directory copied from another machine: `get` says so.
      const opened = await keychain.decrypt(Buffer.from(secret, 'base64')).catch(() => undefined);
      if (opened !== undefined) this.#unsealed.set(secret, opened);
    }
    this.#readable = undefined;
  }

  has(name: string, endpoint: string): boolean {
    return this.#find(name, endpoint) !== undefined;
  }

  get(name: string, endpoint: string): string | undefined {
    const key = this.#find(name, endpoint);
    const secret = key && this.#open(key);
    if (key && secret === undefined) {
      throw new SignalboxError(
        'authentication',
        `The key for "${name}" is in the system keychain, which cannot be opened from here. Enter the key again, or set it in the environment.`,
      );
    }
    return secret;
  }

  /** Every key that this process can open. The list keeps its identity until a key changes. */
  all(): readonly Secret[] {
    const { keys } = this.#file.read();
    const opened = (key: SavedKey): Secret[] =>
      [this.#open(key) ?? []].flat().map((value) => ({ name: key.name, value }));
    if (this.#readable?.of !== keys) this.#readable = { of: keys, secrets: keys.flatMap(opened) };
    return this.#readable.secrets;
  }

  async set(name: string, endpoint: string, secret: string): Promise<void> {
    const sealed = await this.#core.host.keychain?.encrypt(secret);
    const key = { name, endpoint, secret: sealed ? Buffer.from(sealed).toString('base64') : secret, sealed: !!sealed };
    if (sealed) this.#unsealed.set(key.secret, secret);
    await this.#file.update(({ keys }) => ({ keys: [...keys.filter((other) => other.name !== name), key] }));
  }

  async remove(name: string): Promise<void> {
    await this.#file.update(({ keys }) => ({ keys: keys.filter((key) => key.name !== name) }));
  }

  #find(name: string, endpoint: string): SavedKey | undefined {
    return this.#file.read().keys.find((key) => key.name === name && key.endpoint === endpoint);
  }

  #open({ secret, sealed }: SavedKey): string | undefined {
    return sealed ? this.#unsealed.get(secret) : secret;
  }
}

export const keysOf = service((core: Core) => new Keys(core));
