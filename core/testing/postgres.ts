import { afterAll, onTestFinished } from 'vitest';
import { Postgres } from '#core/platform/storage/postgres.ts';
import { postgresPrograms, type PostgresServer, startPostgres } from './postgres-server.ts';

/** For `describe.skipIf`. */
export const lacksPostgres = !postgresPrograms();
if (lacksPostgres) console.warn('The tests in PostgreSQL are skipped: no server can be started here.');

let started: Promise<PostgresServer> | undefined;
afterAll(async () => (await started)?.[Symbol.asyncDispose]());

/** This test file's server, started on first use. */
export function postgresServer() {
  return (started ??= startPostgres());
}

/** The address of an empty database. */
export async function newDatabase() {
  return (await postgresServer()).newDatabase();
}

/** A connection that lasts for the test. Two of them are two processes, as far as the database can tell. */
export async function connect(url?: string) {
  const postgres = await Postgres.open(url ?? (await newDatabase()));
  onTestFinished(() => postgres[Symbol.asyncDispose]().catch(() => {}));
  return postgres;
}
