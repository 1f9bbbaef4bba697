import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite, { type Statement } from 'better-sqlite3';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { type Database, explainStorageError, openDatabase } from '#core/platform/storage/database.ts';
import { Owner } from '#core/platform/storage/owner.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { MIGRATIONS } from './migrations.ts';

/** An open journal database, with its prepared statements and this process's name for leases. */
export class Connection {
  readonly db: Database;
  readonly owner: Owner;
  /** Runs `work` under the write lock, so that what it reads stays true until it commits. */
  readonly transaction: <T>(work: () => T) => T;
  readonly #statements = new Map<string, Statement>();

  constructor(path: string, owners: string) {
    this.db = openDatabase(path, MIGRATIONS);
    this.owner = new Owner(owners);
    const transaction = this.db.transaction((work: () => unknown) => work());
    this.transaction = <T>(work: () => T): T => transaction.immediate(work) as T;
  }

  readonly sql = <Row = unknown>(source: string): Statement<unknown[], Row> => {
    const statement = this.#statements.get(source) ?? this.db.prepare(source);
    this.#statements.set(source, statement);
    return statement as Statement<unknown[], Row>;
  };

  close(): void {
    this.db.close();
    this.owner[Symbol.dispose]();
  }
}

/** A workspace's journal file. Only writing creates it, so that browsing a folder leaves nothing in it. */
class JournalFile implements Disposable {
  /** Holds one folder for each session, beside the journal's. */
  readonly sessionsFolder: string;
  readonly path: string;
  readonly #root: string;
  #open?: { connection: Connection; inode?: number };

  constructor(root: string) {
    this.#root = root;
    this.sessionsFolder = join(root, 'sessions');
    this.path = join(this.sessionsFolder, '.journal', 'journal.db');
  }

  read<T>(query: (connection: Connection) => T): T {
    return this.#use(query, false);
  }

  write<T>(work: (connection: Connection) => T): T {
    return this.#use(work, true);
  }

  #use<T>(work: (connection: Connection) => T, create: boolean): T {
    try {
      return work(this.#connect(create));
    } catch (error) {
      throw explainStorageError(error, this.path);
    }
  }

  #connect(create: boolean): Connection {
    const inodeNow = (): number | undefined => statSync(this.path, { throwIfNoEntry: false })?.ino;
    const inode = inodeNow();
    const onDisk = create || inode !== undefined;
    // SQLite would go on writing to a file that was deleted or replaced, and all of it would be lost.
    if (this.#open && this.#open.inode === inode && onDisk === (inode !== undefined)) return this.#open.connection;
    this[Symbol.dispose]();
    if (create && inode === undefined) this.#create();
    const connection = new Connection(onDisk ? this.path : ':memory:', join(this.path, '..', 'owners'));
    this.#open = { connection, inode: onDisk ? inodeNow() : undefined };
    return connection;
  }

  #create(): void {
    this.#makeSessionsFolder();
    mkdirSync(dirname(this.path), { recursive: true });
    const db = new Sqlite(this.path);
    try {
      // Only an empty file takes this without being rewritten. Opening it next syncs it.
      db.exec('PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL');
    } finally {
      db.close();
    }
  }

  #makeSessionsFolder(): void {
    if (!existsSync(this.#root)) {
      throw new SignalboxError('storage', `The folder ${this.#root} was moved or deleted. Open it where it is now.`);
    }
    mkdirSync(this.sessionsFolder, { recursive: true });
    const ignore = join(this.sessionsFolder, '.gitignore');
    // A full disk leaves it empty, and git would then take in the journal.
    if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, '*\n');
  }

  [Symbol.dispose](): void {
    this.#open?.connection.close();
    this.#open = undefined;
  }
}

export const journalFileOf = service((workspace: Workspace) => new JournalFile(workspace.root));
