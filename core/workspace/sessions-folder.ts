import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, orNothing, SignalboxError, tolerating } from '#core/domain/basics/errors.ts';
import { type Migration, Database, explainStorageError } from '#core/platform/storage/database.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import type { SqliteFile } from '#core/platform/storage/sqlite-sql.ts';
import type { Workspace } from './core.ts';
import { journalFolderOf, notePlace } from './place.ts';
import { dropSpare, keepSpare, restoreSpare } from './spares.ts';

/** How long whatever deleted a database may still be deleting the files beside it. */
const CLEANING_MS = 10_000;

/** Holds one folder for each session, beside the journal's. */
export function sessionsFolderOf({ root }: Workspace): string {
  return join(root, 'sessions');
}

/** A database in `sessions/.journal/`. Only writing creates it, so that browsing a folder leaves nothing in it. */
export class WorkspaceDatabase implements SqliteFile {
  readonly path: string;
  readonly #workspace: Workspace;
  readonly #migrations?: readonly Migration[];
  /** The database comes last, so that nobody finds it without its log. */
  readonly #files: string[];
  #open?: { db: Database; inode?: number };
  /** What is read in the place of a database that cannot be written. */
  #replica?: { folder: string; stamp: string };
  #restoredAt = -Infinity;
  #isDisposed = false;

  constructor(workspace: Workspace, name: string, migrations?: readonly Migration[]) {
    this.#workspace = workspace;
    this.#migrations = migrations;
    this.path = join(journalFolderOf(workspace), name);
    this.#files = [`${this.path}-wal`, `${this.path}-shm`, this.path];
  }

  /** While there is no file, `work` gets an empty database in memory. */
  read<T>(work: (db: Database) => T): T {
    return this.#use(work, false);
  }

  /** One transaction, as in `Database.write`. */
  write<T>(work: (db: Database) => T): T {
    return this.#use((db) => db.write(() => work(db)), true);
  }

  /** Writes it, as it is at one moment, to an empty or new file. */
  copyTo(file: string): void {
    this.read((db) => {
      db.exec('PRAGMA query_only = OFF');
      try {
        db.sql('VACUUM INTO ?').run(file);
      } finally {
        if (this.#replica) db.exec('PRAGMA query_only = ON');
      }
    });
  }

  connect(create: boolean): Database {
    if (this.#isDisposed) throw this.#workspace.closing.reason;
    const db = this.#connect(create);
    if (create && this.#replica)
      throw new SignalboxError('storage', `${this.path} is read-only, so nothing can be changed here.`);
    return db;
  }

  explain(error: unknown): unknown {
    // Or it could not be moved aside.
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf((error as Error).cause ?? error) ?? ''))
      dropSpare(this.#workspace, this.#files);
    return explainStorageError(error, this.path);
  }

  #use<T>(work: (db: Database) => T, create: boolean): T {
    try {
      return work(this.connect(create));
    } catch (error) {
      throw this.explain(error);
    }
  }

  #connect(create: boolean): Database {
    const inodeNow = (): number | undefined => statSync(this.path, { throwIfNoEntry: false })?.ino;
    let inode = inodeNow();
    const isBeingCleaned = this.#open && performance.now() < this.#restoredAt + CLEANING_MS;
    if ((inode === undefined || isBeingCleaned) && this.#restore(inode === undefined)) inode = inodeNow();
    const onDisk = create || inode !== undefined;
    // SQLite would go on writing to a file that was deleted or replaced, and all of it would be lost.
    const isCurrent = !this.#replica || this.#replica.stamp === this.#stamp;
    if (this.#open && this.#open.inode === inode && onDisk === (inode !== undefined) && isCurrent) return this.#open.db;
    this.#disconnect();
    const isWritable = (path: string): true | undefined => orNothing(() => (accessSync(path, constants.W_OK), true));
    if (inode !== undefined && ![this.path, dirname(this.path)].every(isWritable)) return this.#openReplica(inode);
    if (create && inode === undefined) this.#create();
    const db = new Database(onDisk ? this.path : ':memory:', this.#migrations);
    this.#open = { db, inode: onDisk ? inodeNow() : undefined };
    if (onDisk) {
      // SQLite makes its log at the first read.
      db.exec('PRAGMA user_version');
      keepSpare(this.#workspace, this.#files);
      notePlace(this.#workspace);
    }
    return db;
  }

  get #stamp(): string {
    return [this.path, `${this.path}-wal`].map((file) => stampOf(statSync(file, { throwIfNoEntry: false }))).join();
  }

  /** Even to read a database in place, SQLite must write beside it, and an older format must be migrated. */
  #openReplica(inode: number): Database {
    this.#replica = { folder: mkdtempSync(join(tmpdir(), 'signalbox-')), stamp: this.#stamp };
    const path = join(this.#replica.folder, basename(this.path));
    for (const suffix of ['', '-wal'].filter((one) => existsSync(this.path + one))) {
      copyFileSync(this.path + suffix, path + suffix, constants.COPYFILE_FICLONE);
      chmodSync(path + suffix, 0o600);
    }
    const db = new Database(path, this.#migrations);
    db.exec('PRAGMA query_only = ON');
    this.#open = { db, inode };
    return db;
  }

  #restore(isNews: boolean): boolean {
    const workspace = this.#workspace;
    if (!restoreSpare(workspace, [join(dirname(this.path), 'place.json'), ...this.#files])) return false;
    this.#ignoreInGit();
    if (!isNews) return true;
    this.#restoredAt = performance.now();
    workspace.tell(
      `The sessions folder of "${workspace.name}" was deleted, as "git clean -xfd" does. Its journal has been put back whole, and a session's files return when it goes on.`,
    );
    return true;
  }

  #ignoreInGit(): void {
    const ignore = join(sessionsFolderOf(this.#workspace), '.gitignore');
    // A full disk leaves it empty, and git would then take in the journal.
    if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, '*\n');
  }

  #create(): void {
    const { root } = this.#workspace;
    if (!existsSync(root))
      throw new SignalboxError('storage', `The folder ${root} was moved or deleted. Open it where it is now.`);
    mkdirSync(dirname(this.path), { recursive: true });
    this.#ignoreInGit();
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
    if (this.#replica) rmSync(this.#replica.folder, { recursive: true, force: true });
    this.#replica = undefined;
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    // The log's spare outlives it, and must hold nothing that could be played over later commits.
    tolerating(() => this.#open?.db.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)'));
    this.#disconnect();
  }
}
