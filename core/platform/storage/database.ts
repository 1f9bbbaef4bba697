import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite, { type Statement } from 'better-sqlite3';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { Owner } from './owner.ts';

const BUSY_MS = 10_000;

/** A script, or a function for what SQL cannot work out. */
export type Migration = string | ((db: Database) => void);

/** An open SQLite database, with its prepared statements and this process's name for leases in it. */
export class Database implements Disposable {
  readonly path: string;
  readonly owner: Owner;
  readonly #db: Sqlite.Database;
  readonly #transaction: Sqlite.Transaction<(work: () => unknown) => unknown>;
  readonly #statements = new Map<string, Statement>();

  /**
   * Brings it to the current format. `migrations[n]` takes it from version n to n + 1: add to the list, never edit it.
   * A database from a newer release is refused before anything is written. With no `migrations`, any format is left as it is.
   */
  constructor(path: string, migrations?: readonly Migration[]) {
    this.path = path;
    this.owner = new Owner(join(dirname(path), 'owners'));
    this.#db = open(path, migrations?.length ?? Infinity);
    this.#transaction = this.#db.transaction((work) => work());
    this.#db.function('is_alive', (id) => Number(typeof id === 'string' && this.owner.isAlive(id)));
    try {
      if (migrations && versionOf(this.#db) < migrations.length) this.write(() => this.#migrate(migrations));
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  #migrate(migrations: readonly Migration[]): void {
    // Read again under the write lock: another process may have migrated first.
    for (const migration of migrations.slice(versionOf(this.#db))) {
      if (typeof migration === 'string') this.exec(migration);
      else migration(this);
    }
    this.exec(`PRAGMA user_version = ${migrations.length}`);
  }

  sql<Row = unknown>(source: string): Statement<unknown[], Row> {
    const statement = this.#statements.get(source) ?? this.#db.prepare(source);
    this.#statements.set(source, statement);
    return statement as Statement<unknown[], Row>;
  }

  /** For what cannot be prepared once: a script, or a pragma that acts. */
  exec(script: string): void {
    this.#db.exec(script);
  }

  /** Runs `work` on the database as it is at one moment. */
  snapshot<T>(work: () => T): T {
    return this.#transaction.deferred(work) as T;
  }

  /**
   * Runs `work` under the write lock, all or nothing, so that what it reads stays true until it commits. A call inside
   * another joins it. With `sync`, the commit has reached the disk, and survives a power cut, when this returns.
   */
  write<T>(work: () => T, { sync = false }: { sync?: boolean } = {}): T {
    if (this.#db.inTransaction) return work();
    if (sync) this.exec('PRAGMA synchronous = FULL');
    try {
      return this.#transaction.immediate(work) as T;
    } catch (error) {
      throw explainStorageError(error, this.path);
    } finally {
      if (sync) this.exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** As `write`, for work that is asynchronous. Nothing else may use this connection until it settles. */
  async writeLater(work: () => Promise<void>, sync: boolean): Promise<void> {
    if (sync) this.exec('PRAGMA synchronous = FULL');
    try {
      this.sql('BEGIN IMMEDIATE').run();
      await work();
      this.sql('COMMIT').run();
    } finally {
      if (this.inTransaction) this.exec('ROLLBACK');
      if (sync) this.exec('PRAGMA synchronous = NORMAL');
    }
  }

  get inTransaction(): boolean {
    return this.#db.inTransaction;
  }

  /** Differs once another connection has committed, and only then. */
  get othersVersion(): string {
    return `${this.owner.id} ${this.sql<number>('PRAGMA data_version').pluck().get()}`;
  }

  [Symbol.dispose](): void {
    this.#db.close();
    this.owner[Symbol.dispose]();
  }
}

function open(path: string, newest: number): Sqlite.Database {
  let db: Sqlite.Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    db = new Sqlite(path, { timeout: BUSY_MS });
    const version = versionOf(db);
    if (version > newest) {
      throw new SignalboxError(
        'database-too-new',
        `${path} was written by a newer Signalbox (format ${version}; this one reads up to ${newest}). Update Signalbox to open it.`,
      );
    }
    switchToWal(db);
    // On macOS, a plain sync leaves the data in the drive's cache.
    db.exec('PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON');
    return db;
  } catch (error) {
    db?.close();
    throw explainStorageError(error, path);
  }
}

/** When two processes make this change at once, SQLite refuses one of them without waiting. */
function switchToWal(db: Sqlite.Database): void {
  const deadline = performance.now() + BUSY_MS;
  for (;;) {
    try {
      return void db.pragma('journal_mode = WAL');
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || performance.now() > deadline) throw error;
    }
  }
}

function versionOf(db: Sqlite.Database): number {
  return db.pragma('user_version', { simple: true }) as number;
}

const STORAGE_FAULTS: [RegExp, string][] = [
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'the disk is full. Free some space and try again; what was saved is intact'],
  [/^(SQLITE_CORRUPT|SQLITE_NOTADB)/, 'the file is damaged. Restore it from a backup, or move it aside to start anew'],
  [/^(SQLITE_READONLY|SQLITE_CANTOPEN|EROFS|EACCES|EPERM)/, 'its folder is read-only, or was moved or deleted'],
  [/^(EEXIST|ENOTDIR)/, 'a file stands where its folder belongs. Move that file aside'],
  [/^SQLITE_IOERR/, 'the disk refused a read or write. It may be full; what was saved is intact'],
  [/^SQLITE_BUSY/, 'another process has kept it locked for too long'],
];

/** Turns a disk or SQLite fault into a `storage` error that names the file. Other errors pass through. */
export function explainStorageError(error: unknown, path: string): unknown {
  const fault = STORAGE_FAULTS.find(([code]) => code.test(codeOf(error) ?? ''));
  if (!fault) return error;
  return new SignalboxError('storage', `Cannot use ${path}: ${fault[1]} (${messageOf(error)}).`, { cause: error });
}

/** Does work on the file or folder at `path`, and throws as `explainStorageError` says. */
export function storing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw explainStorageError(error, path);
  }
}
