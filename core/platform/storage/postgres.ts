import { randomInt } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { codeOf, isOutage, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Sql, Statements, Transaction } from './sql.ts';

const CHANNEL = 'signalbox';
const PING_MS = 5000;
const RECONNECT_MS = 500;

/** A process may be frozen or cut off at any moment, and must not keep its locks for long. */
const SETTINGS = {
  search_path: 'signalbox',
  synchronous_commit: 'on',
  idle_in_transaction_session_timeout: '5s',
  tcp_keepalives_idle: 5,
  tcp_keepalives_interval: 2,
  tcp_keepalives_count: 2,
  tcp_user_timeout: 10_000,
};

const BASE = `
  CREATE SCHEMA IF NOT EXISTS signalbox;
  CREATE TABLE IF NOT EXISTS formats (store text PRIMARY KEY, version integer NOT NULL);
  CREATE OR REPLACE FUNCTION is_alive(owner text) RETURNS boolean
    RETURN coalesce(NOT pg_try_advisory_xact_lock_shared(owner::bigint), false);`;

/** Times and counts are `bigint`s, which `pg` gives as text. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** A statement with a name is parsed and planned once on each connection. */
const statementNames = new Map<string, string>();

/** The statements of a pool, or of one connection in a transaction. A statement with no values may be a script. */
class PostgresStatements implements Statements {
  /** The database's address without its credentials. */
  readonly place: string;
  readonly #on: pg.Pool | pg.PoolClient;

  constructor(on: pg.Pool | pg.PoolClient, place: string) {
    this.#on = on;
    this.place = place;
  }

  async all<Row>(query: string, values?: readonly unknown[]): Promise<Row[]> {
    return (await this.#query(query, values)).rows;
  }

  async first<Row>(query: string, values?: readonly unknown[]): Promise<Row | undefined> {
    return (await this.all<Row>(query, values))[0];
  }

  async run(statement: string, values?: readonly unknown[]): Promise<number> {
    return (await this.#query(statement, values)).rowCount ?? 0;
  }

  async #query(text: string, values: readonly unknown[] = []): Promise<pg.QueryResult> {
    if (values.length > 0 && !statementNames.has(text)) statementNames.set(text, `s${statementNames.size}`);
    try {
      const result = await this.#on.query({ text, values: [...values], name: statementNames.get(text) });
      return Array.isArray(result) ? { ...result.at(-1), rows: result.flatMap(({ rows }) => rows) } : result;
    } catch (error) {
      throw explain(error, this.place);
    }
  }
}

class PostgresTransaction extends PostgresStatements implements Transaction {
  readonly afterwards: (() => void)[] = [];

  async lock(name: string): Promise<void> {
    // The form with two keys, which cannot meet a process's own lock.
    await this.run('SELECT pg_advisory_xact_lock(0, hashtext($1))', [name]);
  }
}

/** The database that several machines share. Every commit is synced. */
export class Postgres extends PostgresStatements implements Sql, AsyncDisposable {
  /** False from when the server is found to be away until it is reached again. */
  isInTouch = true;
  readonly #topics = new EventEmitter().setMaxListeners(0);
  readonly #config: pg.PoolConfig;
  readonly #pool: pg.Pool;
  readonly #owner = String(randomInt(1, 2 ** 48 - 1));
  readonly #closing = new AbortController();
  #presence?: pg.Client;

  private constructor(url: URL) {
    const config: pg.PoolConfig = {
      connectionString: url.href,
      options: Object.entries(SETTINGS)
        .map(([name, value]) => `-c ${name}=${value}`)
        .join(' '),
      fallback_application_name: 'signalbox',
      connectionTimeoutMillis: 10_000,
      query_timeout: 60_000,
      idleTimeoutMillis: 60_000,
      types,
    };
    const pool = new pg.Pool(config);
    super(pool, `${url.host}${url.pathname}`);
    this.#config = config;
    // A broken connection fails the statement that uses it, and is replaced.
    this.#pool = pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  static async open(address: string): Promise<Postgres> {
    const url = URL.parse(address);
    if (!url || !/^postgres(ql)?:$/.test(url.protocol)) {
      const example = 'postgres://user:password@host/database';
      throw new SignalboxError('usage', `SIGNALBOX_DATABASE_URL is not an address such as ${example}.`);
    }
    const postgres = new Postgres(url);
    try {
      await postgres.#announce();
      await postgres.migrate('base', [BASE]);
    } catch (error) {
      await postgres[Symbol.asyncDispose]();
      const explained = explain(error, postgres.place);
      if (!isOutage(explained)) throw explained;
      const advice = 'Check that it is running, and that SIGNALBOX_DATABASE_URL is right';
      throw new SignalboxError('storage', `${messageOf(explained)} ${advice}.`, { cause: error });
    }
    void postgres.#stayPresent();
    return postgres;
  }

  /** Brings a store to its current format. `migrations[n]` takes it from version n to n + 1: add to the list, never edit it. */
  async migrate(store: string, migrations: readonly string[]): Promise<void> {
    const versionIn = async (on: Statements): Promise<number> => {
      if (!(await on.first("SELECT 1 WHERE to_regclass('formats') IS NOT NULL"))) return 0;
      const row = await on.first<{ version: number }>('SELECT version FROM formats WHERE store = $1', [store]);
      if (!row || row.version <= migrations.length) return row?.version ?? 0;
      throw new SignalboxError(
        'database-too-new',
        `${this.place} was written by a newer Signalbox (format ${row.version} of ${store}; this one reads up to ${migrations.length}). Update Signalbox to open it.`,
      );
    };
    if ((await versionIn(this)) === migrations.length) return;
    await this.transaction(async (tx) => {
      await tx.lock('formats');
      for (const script of migrations.slice(await versionIn(tx))) await tx.run(script);
      const record = 'INSERT INTO formats VALUES ($1, $2) ON CONFLICT (store) DO UPDATE SET version = $2';
      await tx.run(record, [store, migrations.length]);
    });
  }

  async transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect().catch((error: unknown) => Promise.reject(explain(error, this.place)));
    const tx = new PostgresTransaction(client, this.place);
    let isBroken = false;
    try {
      await tx.run('BEGIN');
      const result = await work(tx);
      await tx.run('COMMIT');
      for (const act of tx.afterwards) act();
      return result;
    } catch (error) {
      isBroken = codeOf(error) === 'storage';
      if (!isBroken) await tx.run('ROLLBACK').catch(() => (isBroken = true));
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  claim(): string {
    return this.#owner;
  }

  /** A frozen process counts as alive, and one that is cut off does for about ten seconds. */
  async isAlive(owner: string): Promise<boolean> {
    return owner === this.#owner || (await this.first('SELECT 1 WHERE is_alive($1)', [owner])) !== undefined;
  }

  /** How many other processes are alive on this database. */
  async countOthers(): Promise<number> {
    const query = `SELECT count(*) AS others FROM pg_locks JOIN pg_database ON database = oid
      WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock'
        AND (classid::bigint << 32 | objid::bigint) <> $1`;
    return (await this.first<{ others: number }>(query, [this.#owner]))!.others;
  }

  /** Tells every process, this one too, and with `on` only once that commits. The message must be under 8,000 bytes as JSON. */
  async notify(topic: string, message: unknown = null, on: Statements = this): Promise<void> {
    await on.run('SELECT pg_notify($1, $2)', [CHANNEL, JSON.stringify([topic, message, this.#owner])]);
  }

  /** For a notification that may be lost. One inside a transaction holds a lock on the whole server until that is on disk. */
  afterCommit(tx: Statements, act: () => void): void {
    if (tx instanceof PostgresTransaction) tx.afterwards.push(act);
    else act();
  }

  listen<T>(topic: string, listener: (message: T, isOwn: boolean) => void): () => void {
    this.#topics.on(topic, listener);
    return () => this.#topics.off(topic, listener);
  }

  /** This process is back in touch, and may have missed notifications. */
  onReconnect(listener: () => void): () => void {
    return this.listen('reconnected', listener);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#presence?.end(), this.#pool.end()]);
  }

  /** One connection hears notifications, and holds the lock by which others know that this process lives. */
  async #announce(): Promise<void> {
    const client = (this.#presence = new pg.Client({ ...this.#config, query_timeout: PING_MS }));
    client.on('error', () => {});
    client.on('notification', ({ payload }) => {
      const [topic, message, from] = JSON.parse(payload!);
      this.#topics.emit(topic, message, from === this.#owner);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}; SELECT pg_advisory_lock(${this.#owner})`);
  }

  async #stayPresent(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const client = this.#presence!;
      const ping = setInterval(() => void client.query('').catch(() => client.connection.stream.destroy()), PING_MS);
      await new Promise((resolve) => client.once('end', resolve));
      clearInterval(ping);
      this.isInTouch = false;
      while (!this.isInTouch && !signal.aborted) {
        try {
          await sleep(RECONNECT_MS, undefined, { signal });
          await this.#announce();
          this.isInTouch = true;
        } catch {
          this.#presence?.connection.stream.destroy();
        }
      }
      if (!signal.aborted) this.#topics.emit('reconnected');
    }
  }
}

/** Classes of SQLSTATE: connection, login, no such database, rollback, resources, closed, shutdown and system errors. */
const SERVER_FAULTS = /^(08|25P03|25006|28|3D|40|42501|53|55000|57|58)/;

/** Turns a fault of the server or the network into a `storage` error. What a statement itself caused passes through. */
function explain(error: unknown, place: string): unknown {
  if (error instanceof SignalboxError) return error;
  if (error instanceof pg.DatabaseError && !SERVER_FAULTS.test(error.code ?? '')) return error;
  const cause = messageOf(error) || codeOf(error);
  const message = `Cannot use the database at ${place}: ${cause}.`;
  return Object.assign(new SignalboxError('storage', message, { cause: error }), { isOutage: true });
}
