import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type Migration, Database, explainStorageError } from '#core/platform/storage/database.ts';
import type { Workspace } from './core.ts';

/** Holds one folder for each session, beside the journal's. */
export function sessionsFolderOf({ root }: Workspace): string {
  return join(root, 'sessions');
}

/** A database in `sessions/.journal/`. Only writing creates it, so that browsing a folder leaves nothing in it. */
export class WorkspaceDatabase implements Disposable {
  readonly path: string;
  readonly #workspace: Workspace;
  readonly #migrations: readonly Migration[];
  #open?: { db: Database; inode?: number };
  #isDisposed = false;

  constructor(workspace: Workspace, name: string, migrations: readonly Migration[]) {
    this.#workspace = workspace;
    this.#migrations = migrations;
    this.path = join(sessionsFolderOf(workspace), '.journal', name);
  }

  /** While there is no file, `work` gets an empty database in memory. */
  read<T>(work: (db: Database) => T): T {
    return this.#use(work, false);
  }

  /** One transaction, as in `Database.write`. */
  write<T>(work: (db: Database) => T, options?: { sync?: boolean }): T {
    return this.#use((db) => db.write(() => work(db), options), true);
  }

  #use<T>(work: (db: Database) => T, create: boolean): T {
    if (this.#isDisposed) throw this.#workspace.closing.reason;
    try {
      return work(this.#connect(create));
    } catch (error) {
      throw explainStorageError(error, this.path);
    }
  }

  #connect(create: boolean): Database {
    const inodeNow = (): number | undefined => statSync(this.path, { throwIfNoEntry: false })?.ino;
    const inode = inodeNow();
    const onDisk = create || inode !== undefined;
    // SQLite would go on writing to a file that was deleted or replaced, and all of it would be lost.
    if (this.#open && this.#open.inode === inode && onDisk === (inode !== undefined)) return this.#open.db;
    this.#disconnect();
    if (create && inode === undefined) this.#create();
    const db = new Database(onDisk ? this.path : ':memory:', this.#migrations);
    this.#open = { db, inode: onDisk ? inodeNow() : undefined };
    return db;
  }

  #create(): void {
    const { root } = this.#workspace;
    if (!existsSync(root))
      throw new SignalboxError('storage', `The folder ${root} was moved or deleted. Open it where it is now.`);
    mkdirSync(dirname(this.path), { recursive: true });
    const ignore = join(sessionsFolderOf(this.#workspace), '.gitignore');
    // A full disk leaves it empty, and git would then take in the journal.
    if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, '*\n');
    const db = new Sqlite(this.path);
    try {
      // Only an empty file takes this without being rewritten. Opening it next syncs it.
      db.exec('PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL');
    } finally {
      db.close();
    }
  }

  #disconnect(): void {
    this.#open?.db[Symbol.dispose]();
    this.#open = undefined;
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.#disconnect();
  }
}
