import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { service } from '#core/platform/scope.ts';
import { Database, explainStorageError } from '#core/platform/storage/database.ts';
import type { Core } from '#core/workspace/core.ts';

const MIGRATIONS = [
  `CREATE TABLE people (
     key TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, email TEXT UNIQUE, groups TEXT NOT NULL,
     oidc_subject TEXT
   ) STRICT;
   CREATE TABLE credentials (
     hash TEXT PRIMARY KEY, kind TEXT NOT NULL, person TEXT REFERENCES people ON DELETE CASCADE, role TEXT,
     label TEXT UNIQUE, method TEXT NOT NULL, scopes TEXT, created_at INTEGER NOT NULL, expires_at INTEGER
   ) STRICT;
   CREATE TABLE passkeys (
     id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, public_key BLOB NOT NULL,
     counter INTEGER NOT NULL
   ) STRICT;`,
];

const pathOf = (core: Core): string => join(core.home, 'people.sqlite');

/** People, and the hashes of what they sign in with. */
const peopleStoreOf: (core: Core) => Database = service((core: Core) => {
  const path = pathOf(core);
  try {
    mkdirSync(core.home, { recursive: true });
    if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  } catch (error) {
    throw explainStorageError(error, path);
  }
  const db = new Database(path, MIGRATIONS);
  db.exec('PRAGMA foreign_keys = ON');
  return db;
});

/** For reading, so that one person at a desktop never has the file. */
export function existingPeopleStore(core: Core): Database | undefined {
  return existsSync(pathOf(core)) ? peopleStoreOf(core) : undefined;
}

/** A removal must outlast a power cut, so every change is synced. */
export function changePeople<T>(core: Core, change: (db: Database) => T): T {
  const db = peopleStoreOf(core);
  const result = db.write(() => change(db), { sync: true });
  if (!db.inTransaction) core.events.emit({ type: 'changed', topic: 'people' });
  return result;
}
