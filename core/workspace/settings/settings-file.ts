import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Core } from '../core.ts';

const VERSION = 1;

/** A JSON file in the state directory that only its owner can read. One that cannot be read is never overwritten. */
export class SettingsFile<T extends object> {
  readonly read: () => T;
  readonly #core: Core;
  readonly #path: string;

  /** `schema` is built only when there is a file to check. */
  constructor(core: Core, name: string, empty: T, schema: () => z.ZodType<T>) {
    this.#core = core;
    this.#path = join(core.home, name);
    this.read = watchedFile(this.#path, (text) => (text === undefined ? empty : this.#parse(text, schema())));
  }

  /** Nothing is awaited, so two updates cannot overtake each other. */
  async update(change: (current: T) => T): Promise<void> {
    savePrivately(this.#path, `${JSON.stringify({ version: VERSION, ...change(this.read()) }, null, 2)}\n`);
    this.#core.events.emit({ type: 'changed', topic: 'settings' });
  }

  #parse(text: string, schema: z.ZodType<T>): T {
    let json: { version?: unknown } | null;
    try {
      json = JSON.parse(text);
    } catch (error) {
      // The parser's own message quotes the text, which may hold a key.
      throw this.#damaged(`it is not valid JSON${/ at position \d+.*/.exec(messageOf(error))?.[0] ?? ''}`);
    }
    if (typeof json?.version === 'number' && json.version > VERSION) {
      throw new SignalboxError(
        'settings',
        `${this.#path} was written by a newer Signalbox. Update Signalbox to use it.`,
      );
    }
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    throw this.#damaged(z.prettifyError(parsed.error).replaceAll(/\s+/g, ' '));
  }

  #damaged(cause: string): SignalboxError {
    return new SignalboxError(
      'settings',
      `Cannot read ${this.#path}: ${cause}. Fix it, or move it aside to start anew.`,
    );
  }
}
