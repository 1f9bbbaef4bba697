import { join } from 'node:path';
import { pollerOf } from '#core/platform/change-poller.ts';
import type { Migration } from '#core/platform/storage/database.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import { PrivateDatabase } from '#core/platform/storage/private-database.ts';
import type { Sql, Transaction } from '#core/platform/storage/sql.ts';
import { SqliteSql } from '#core/platform/storage/sqlite-sql.ts';
import { type Core, Workspace } from './core.ts';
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

export interface Store extends Sql {
  /** Makes sure that other processes' watchers hear of this transaction. */
  announce(tx: Transaction): Promise<void>;
  /** Calls `onChange` when another process may have changed the store. */
  watch(onChange: () => void): void;
}

/**
 * The shared database if there is one. Else a file: a workspace's beside its journal, a core's in the state directory.
 * It closes with its scope.
 */
export function openStore(scope: Workspace | Core, format: StoreFormat): Store {
  const core = scope instanceof Workspace ? scope.core : scope;
  if (core.postgres) return inPostgres(scope, core.postgres, format);
  const file =
    scope instanceof Workspace
      ? new WorkspaceDatabase(scope, format.file, format.sqlite)
      : new PrivateDatabase(join(core.home, format.file), format.sqlite);
  const sql = scope.use(() => new SqliteSql(file));
  return Object.assign(sql, {
    announce: async () => {},
    watch: (onChange: () => void) => pollerOf(scope).watch(() => file.connect(false).othersVersion, onChange),
  });
}

/** It is migrated on first use. */
function inPostgres({ closing }: Workspace | Core, postgres: Postgres, format: StoreFormat): Store {
  const topic = `store ${format.name}`;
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
    announce: (tx) => postgres.notify(topic, null, tx),
    watch(onChange) {
      const stops = [postgres.listen(topic, (_, isOwn) => isOwn || onChange()), postgres.onReconnect(onChange)];
      for (const stop of stops) closing.addEventListener('abort', stop);
    },
  };
}
