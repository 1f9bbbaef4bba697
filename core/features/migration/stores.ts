import { join } from 'node:path';
import { MIGRATIONS as POSTGRES_JOURNAL } from '#core/adapters/journal/postgres/migrations.ts';
import { MIGRATIONS as SQLITE_JOURNAL } from '#core/adapters/journal/sqlite/migrations.ts';
import { STORES } from '#core/adapters/stores.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import { PrivateDatabase } from '#core/platform/storage/private-database.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import type { SqliteFile } from '#core/platform/storage/sqlite-sql.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import type { StoreFormat } from '#core/workspace/stores.ts';
import { JOURNAL } from '../operations/backup.ts';
import { JOURNAL_TABLES } from './journal-tables.ts';

const FORMATS = [...STORES.workspace, ...STORES.core];

const MIGRATIONS = [
  `-- What a move brought here: which file the journal was, and what each store of the state directory held.
   CREATE TABLE arrivals (store text PRIMARY KEY, mark text NOT NULL)`,
];

/** Every table that a move reads or writes in PostgreSQL. */
export const TABLES: string[] = ['arrivals', ...JOURNAL_TABLES, ...FORMATS.flatMap(({ tables }) => tables)];

export interface Moved {
  /** The database's address, without its credentials. */
  database: string;
  sessions: number;
  /** Where what is no longer in use has been left. */
  setAside: string[];
  /** The session files that did not come along, and why. */
  problems: string[];
}

export async function makeTables(db: Postgres): Promise<void> {
  await db.migrate('arrivals', MIGRATIONS);
  await db.migrate('journal', POSTGRES_JOURNAL);
  for (const { name, postgres } of FORMATS) await db.migrate(name, postgres);
}

/** Keeps every other writer out until `tx` ends, and lets that take as long as the files on this side need. */
export async function lockTables(tx: Statements): Promise<void> {
  await tx.run(`SET LOCAL idle_in_transaction_session_timeout = '10min';
    LOCK ${TABLES.map((table) => `"${table}"`).join()} IN EXCLUSIVE MODE`);
}

export async function arrivalOf(on: Statements, store: string): Promise<string | undefined> {
  return (await on.first<{ mark: string }>('SELECT mark FROM arrivals WHERE store = $1', [store]))?.mark;
}

export function openJournalFile(workspace: Workspace): WorkspaceDatabase {
  return new WorkspaceDatabase(workspace, JOURNAL, SQLITE_JOURNAL);
}

export function openTeamFile({ home }: Core, { file, sqlite }: StoreFormat): PrivateDatabase {
  return new PrivateDatabase(join(home, file), sqlite);
}

/** Takes its write lock. Disposing of the file gives that up, and undoes what was not committed. */
export function begin(file: SqliteFile): Database {
  try {
    const db = file.connect(true);
    db.exec('PRAGMA synchronous = FULL; BEGIN IMMEDIATE');
    return db;
  } catch (error) {
    throw file.explain(error);
  }
}
