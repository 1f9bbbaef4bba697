import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { Database, explainStorageError, type Migration } from './database.ts';
import type { SqliteFile } from './sqlite-sql.ts';

/** A database that only this user can read. Only writing creates it, so one person at a desktop never has a team's. */
export class PrivateDatabase implements SqliteFile {
  readonly #path: string;
  readonly #migrations: readonly Migration[];
  #onDisk?: Database;
  #empty?: Database;
  #isDisposed = false;

  constructor(path: string, migrations: readonly Migration[]) {
    this.#path = path;
    this.#migrations = migrations;
  }

  connect(create: boolean): Database {
    const path = this.#path;
    if (this.#isDisposed) throw new SignalboxError('closed', `${path} was closed.`);
    if (this.#onDisk) return this.#onDisk;
    if (!existsSync(path)) {
      if (!create) return (this.#empty ??= new Database(':memory:', this.#migrations));
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    }
    return (this.#onDisk = new Database(path, this.#migrations));
  }

  explain(error: unknown): unknown {
    return explainStorageError(error, this.#path);
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    for (const db of [this.#onDisk, this.#empty]) db?.[Symbol.dispose]();
  }
}
