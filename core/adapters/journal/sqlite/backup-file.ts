import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, orNothing } from '#core/domain/basics/errors.ts';
import { Database } from '#core/platform/storage/database.ts';
import { MIGRATIONS } from './migrations.ts';

// A backup is a copy of the journal with two more tables: `backup`, a row about it, and `backup_files`, which holds the
// other databases.

export interface BackupFacts {
  madeAt: number;
  root: string;
  /** Of the folder, if it was the live one. */
  identity: string | null;
}

/** Gives nothing for a file that is no backup. */
export function factsOf(file: string): BackupFacts | undefined {
  const read = (db: Sqlite.Database): BackupFacts | undefined =>
    db.prepare<[], BackupFacts>('SELECT made_at AS madeAt, root, identity FROM backup').get();
  return orNothing(() => withFile(file, { readonly: true, fileMustExist: true }, read));
}

/** Makes a backup of a copy of the journal. */
export function packBackup(
  copy: string,
  facts: BackupFacts,
  others: (readonly [name: string, content: Buffer])[],
): void {
  withFile(copy, {}, (db) => {
    db.exec(`CREATE TABLE backup (made_at INTEGER, root TEXT, identity TEXT);
             CREATE TABLE backup_files (name TEXT, content BLOB)`);
    db.prepare('INSERT INTO backup VALUES (:madeAt, :root, :identity)').run(facts);
    for (const other of others) db.prepare('INSERT INTO backup_files VALUES (?, ?)').run(other);
  });
}

/** Makes a journal of a copy of a backup, with the other databases beside it. */
export function unpackBackup(copy: string): void {
  using db = new Database(copy, MIGRATIONS);
  const verdict = db.sql<string>('PRAGMA quick_check').pluck().get();
  if (verdict !== 'ok') throw new Error(verdict);
  for (const { name, content } of db.sql<{ name: string; content: Buffer }>('SELECT * FROM backup_files').iterate())
    writeFileSync(join(dirname(copy), basename(name)), content);
  db.exec('DROP TABLE backup; DROP TABLE backup_files');
}

export function isInUse(path: string): boolean {
  return withFile(path, { timeout: 0 }, (db) => {
    try {
      db.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT');
      return false;
    } catch (error) {
      return codeOf(error) === 'SQLITE_BUSY';
    }
  });
}

/** Not a `Database`, which would give the file a write-ahead log. */
function withFile<T>(path: string, options: Sqlite.Options, work: (db: Sqlite.Database) => T): T {
  const db = new Sqlite(path, options);
  using _open = { [Symbol.dispose]: () => void db.close() };
  return work(db);
}
