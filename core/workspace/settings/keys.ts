import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { Keychain } from '#core/platform/keychain.ts';
import { service } from '#core/platform/scope.ts';
import { type Secret } from '#core/platform/secrets.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

/** `secret` is the key itself unless it is `sealed`: by the keychain's `vault`, or with none by Electron, in 0.1.0. */
interface SavedKey {
  name: string;
  endpoint: string;
  secret: string;
  sealed: boolean;
  vault?: string;
}

const purposeOf = ({ name, endpoint }: SavedKey): string => JSON.stringify([name, endpoint]);

/** Saved keys. Each is stored with its endpoint, and is handed out for that endpoint only. */
class Keys {
  readonly #keychain: Keychain;
  readonly #file: SettingsFile<{ keys: SavedKey[] }>;
  /** What Electron has opened, by its sealed form. */
  readonly #fromElectron = new Map<string, string>();
  #readable?: { of: SavedKey[]; secrets: Secret[] };

  constructor(core: Core) {
    this.#keychain = new Keychain(core.env);
    this.#file = new SettingsFile<{ keys: SavedKey[] }>(core, 'keys.json', { keys: [] }, () => {
      const text = z.string();
      const key = z.object({ name: text, endpoint: text, secret: text, sealed: z.boolean(), vault: text.optional() });
      return z.object({ keys: z.array(key) });
    });
  }

  get hasKeychain(): boolean {
    return this.#keychain.isAvailable;
  }

  /** Puts under the keychain what is not there yet: keys in clear, and those that only Electron can open. */
  async migrate(openWithElectron?: (sealed: Buffer) => Promise<string>): Promise<void> {
    const outside = this.#file.read().keys.filter(({ vault }) => !vault);
    for (const { secret } of outside.filter(({ sealed }) => sealed)) {
      // A locked keychain, or a state directory copied from another machine: `get` says so.
      const opened = await openWithElectron?.(Buffer.from(secret, 'base64')).catch(() => undefined);
      if (opened !== undefined) this.#fromElectron.set(secret, opened);
    }
    this.#readable = undefined;
    if (outside.some((key) => this.#open(key) !== undefined) && this.hasKeychain) await this.#store((keys) => keys);
  }

  has(name: string, endpoint: string): boolean {
    return this.#find(name, endpoint) !== undefined;
  }

  get(name: string, endpoint: string): string | undefined {
    const key = this.#find(name, endpoint);
    const secret = this.readable(name, endpoint);
    if (!key || secret !== undefined) return secret;
    throw new SignalboxError(
      'authentication',
      `The key for "${name}" is in the system keychain, which cannot be opened from here. ${key.vault ? 'Unlock the keychain' : 'Start the desktop app once'}, enter the key again, or set it in the environment.`,
    );
  }

  /** Like `get`, for what can be had again: a key that cannot be opened from here is as good as none. */
  readable(name: string, endpoint: string): string | undefined {
    const key = this.#find(name, endpoint);
    const secret = key && this.#open(key);
    // The keychain was unlocked after the keys to mask were listed.
    if (secret && !this.all().some(({ value }) => value === secret)) this.#readable = undefined;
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
    await this.#store((keys) => [
      ...keys.filter((key) => key.name !== name),
      { name, endpoint, secret, sealed: false },
    ]);
  }

  async remove(name: string): Promise<void> {
    await this.#file.update(({ keys }) => ({ keys: keys.filter((key) => key.name !== name) }));
  }

  /** Writes the keys, each sealed if there is a keychain. */
  async #store(change: (keys: SavedKey[]) => SavedKey[]): Promise<void> {
    const { hasKeychain } = this;
    await this.#file.update(({ keys }) => {
      const vaults = keys.flatMap(({ vault }) => vault ?? []);
      const sealed = (key: SavedKey): SavedKey => {
        const secret = hasKeychain && !key.vault ? this.#open(key) : undefined;
        return secret ? { ...key, sealed: true, ...this.#keychain.seal(secret, purposeOf(key), vaults) } : key;
      };
      return { keys: change(keys).map(sealed) };
    });
  }

  #find(name: string, endpoint: string): SavedKey | undefined {
    return this.#file.read().keys.find((key) => key.name === name && key.endpoint === endpoint);
  }

  #open(key: SavedKey): string | undefined {
    const { secret, sealed, vault } = key;
    if (vault) return this.#keychain.open({ vault, secret }, purposeOf(key));
    return sealed ? this.#fromElectron.get(secret) : secret;
  }
}

export const keysOf = service((core: Core) => new Keys(core));
