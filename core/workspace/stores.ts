import type { Migration } from '#core/platform/storage/database.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Sql } from '#core/platform/storage/sql.ts';
import { SqliteSql } from '#core/platform/storage/sqlite-sql.ts';
import type { Workspace } from './core.ts';
import { WorkspaceDatabase } from './sessions-folder.ts';

/** A store whose tables and columns have the same names in SQLite and PostgreSQL. */
export interface StoreFormat {
  name: string;
  file: string;
  /** Each comes after those that it refers to. */
  tables: readonly string[];
  /** The formats in each database, oldest first. Add to the lists; never edit them. */
  sqlite: readonly Migration[];
  postgres: readonly string[];
}

/** The shared database if there is one, or else the store's own file beside the journal. */
export function openStore(workspace: Workspace, format: StoreFormat): Sql & AsyncDisposable {
  const { postgres } = workspace.core;
  return postgres
    ? migratedOnUse(postgres, format)
    : new SqliteSql(new WorkspaceDatabase(workspace, format.file, format.sqlite));
}

function migratedOnUse(postgres: Postgres, format: StoreFormat): Sql & AsyncDisposable {
  let migrated: Promise<void> | undefined;
  async function ready(): Promise<Postgres> {
    await (migrated ??= postgres.migrate(format.name, format.postgres).catch((error: unknown) => {
      migrated = undefined;
      throw error;
    }));
    return postgres;
  }
  return {
    all: async (query, values) => (await ready()).all(query, values),
    first: async (query, values) => (await ready()).first(query, values),
    run: async (statement, values) => (await ready()).run(statement, values),
    transaction: async (work) => (await ready()).transaction(work),
    claim: () => postgres.claim(),
    isAlive: (owner) => postgres.isAlive(owner),
    [Symbol.asyncDispose]: async () => {},
  };
}
