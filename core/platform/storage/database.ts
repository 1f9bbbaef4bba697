import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';

export type Database = Sqlite.Database;

const BUSY_MS = 10_000;

/**
 * Opens a database and brings it to the current format. `migrations[n]` takes it from version n to n + 1:
 * add to the list, never edit it. A database from a newer release is refused before anything is written.
 */
export function openDatabase(path: string, migrations: readonly string[]): Database {
  let db: Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    db = new Sqlite(path, { timeout: BUSY_MS });
    const version = versionOf(db);
    if (version > migrations.length) {
      throw new SignalboxError(
        'database-too-new',
        `${path} was written by a newer Signalbox (format ${version}; this one reads up to ${migrations.length}). Update Signalbox to open it.`,
      );
    }
    switchToWal(db);
    db.pragma('synchronous = NORMAL');
    if (version < migrations.length) migrate(db, migrations);
    return db;
  } catch (error) {
    db?.close();
    throw explainStorageError(error, path);
  }
}

/** When two processes make this change at once, SQLite refuses one of them without waiting. */
function switchToWal(db: Database): void {
  const deadline = performance.now() + BUSY_MS;
  for (;;) {
    try {
      return void db.pragma('journal_mode = WAL');
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || performance.now() > deadline) throw error;
    }
  }
}

function versionOf(db: Database): number {
  return db.pragma('user_version', { simple: true }) as number;
}

function migrate(db: Database, migrations: readonly string[]): void {
  db.transaction(() => {
    // Read again under the write lock: another process may have migrated first.
    for (const migration of migrations.slice(versionOf(db))) db.exec(migration);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}

/** Runs `commit` so that it has reached the disk, and survives a power cut, when it returns. */
export function synced<T>(db: Database, commit: () => T): T {
  db.pragma('synchronous = FULL');
  try {
    return commit();
  } finally {
    db.pragma('synchronous = NORMAL');
  }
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
