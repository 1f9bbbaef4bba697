import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Database } from './database.ts';
import type { Sql, Statements, Transaction } from './sql.ts';

/** A database that has no file until something is stored in it. */
export interface SqliteFile extends Disposable {
  /** Without `create`, it gives an empty database in memory while there is no file. */
  connect(create: boolean): Database;
  explain(error: unknown): unknown;
}

interface Waiting extends Pick<PromiseWithResolvers<unknown>, 'resolve' | 'reject'> {
  work: (tx: SqliteTransaction, db: Database) => unknown;
  sync: boolean;
  creates: boolean;
}

interface Result {
  rows: unknown[];
  changes: number;
}

const translations = new Map<string, string>();

function execute(db: Database, text: string, values: readonly unknown[] = []): Result {
  if (!translations.has(text))
    translations.set(text, text.replaceAll(/= ANY\((\$\d+)\)/g, 'IN (SELECT value FROM json_each($1))'));
  const statement = db.sql(translations.get(text)!);
  const named: Record<number, unknown> = {};
  values.forEach((value, index) => (named[index + 1] = Array.isArray(value) ? JSON.stringify(value) : value));
  if (!statement.reader) return { rows: [], changes: statement.run(named).changes };
  const rows = statement.all(named);
  return { rows, changes: rows.length };
}

abstract class SqliteStatements implements Statements {
  abstract execute(text: string, values?: readonly unknown[]): Promise<Result>;

  async all<Row>(query: string, values?: readonly unknown[]): Promise<Row[]> {
    return (await this.execute(query, values)).rows as Row[];
  }

  async first<Row>(query: string, values?: readonly unknown[]): Promise<Row | undefined> {
    return (await this.execute(query, values)).rows[0] as Row | undefined;
  }

  async run(statement: string, values?: readonly unknown[]): Promise<number> {
    return (await this.execute(statement, values)).changes;
  }
}

class SqliteTransaction extends SqliteStatements implements Transaction {
  readonly #db: Database;

  constructor(db: Database) {
    super();
    this.#db = db;
  }

  /** It holds the one write lock already. */
  async lock(): Promise<void> {}

  async execute(text: string, values?: readonly unknown[]): Promise<Result> {
    if (!this.#db.inTransaction) throw new SignalboxError('storage', `A transaction in ${this.#db.path} has ended.`);
    return execute(this.#db, text, values);
  }
}

/**
 * Changes that are asked for in one turn of the event loop share a commit, and so one wait for the disk. Each is still
 * all or nothing by itself. The file is made by the first transaction or INSERT.
 */
export class SqliteSql extends SqliteStatements implements Sql, AsyncDisposable {
  readonly #file: SqliteFile;
  #waiting: Waiting[] = [];
  /** Settles once all that is waiting has been committed. */
  #emptied?: Promise<void>;
  #committing?: Promise<void>;

  constructor(file: SqliteFile) {
    super();
    this.#file = file;
  }

  transaction<T>(work: (tx: Transaction) => Promise<T>, { sync = false }: { sync?: boolean } = {}): Promise<T> {
    return this.#enqueue(work, sync, true);
  }

  /** A transaction of a store that has statements of its own for SQLite. */
  write<T>(work: (db: Database) => T, { sync = false }: { sync?: boolean } = {}): Promise<T> {
    return this.#enqueue((_tx, db) => work(db), sync, true);
  }

  claim(): string {
    return this.#use(true, ({ owner }) => owner.claim());
  }

  async isAlive(id: string): Promise<boolean> {
    return (await this.first('SELECT 1 WHERE is_alive($1)', [id])) !== undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#emptied;
    this.#file[Symbol.dispose]();
  }

  async execute(text: string, values?: readonly unknown[]): Promise<Result> {
    if (!text.startsWith('SELECT'))
      return this.#enqueue((tx) => tx.execute(text, values), false, text.startsWith('INSERT'));
    // On the one connection, it would see what is not committed yet.
    while (this.#committing) await this.#committing;
    return this.#use(false, (db) => execute(db, text, values));
  }

  #use<T>(create: boolean, work: (db: Database) => T): T {
    try {
      return work(this.#file.connect(create));
    } catch (error) {
      throw this.#file.explain(error);
    }
  }

  #enqueue<T>(
    work: (tx: SqliteTransaction, db: Database) => T | Promise<T>,
    sync: boolean,
    creates: boolean,
  ): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    this.#waiting.push({ work, sync, creates, resolve, reject });
    this.#emptied ??= this.#empty();
    return promise as Promise<T>;
  }

  async #empty(): Promise<void> {
    while (this.#waiting.length > 0) {
      // A turn of its own: nothing else in this process runs, and so waits for the write lock, while that is held.
      await new Promise((resolve) => setImmediate(resolve));
      await (this.#committing = this.#commit(this.#waiting.splice(0)));
      this.#committing = undefined;
    }
    this.#emptied = undefined;
  }

  /** None is answered before the commit, not even with its own error: that may follow from what another did. */
  async #commit(group: Waiting[]): Promise<void> {
    const answers: (() => void)[] = [];
    try {
      const db = this.#file.connect(group.some(({ creates }) => creates));
      const tx = new SqliteTransaction(db);
      await db.writeLater(
        async () => {
          for (const { work, resolve, reject } of group) {
            db.sql('SAVEPOINT one').run();
            try {
              const result = await work(tx, db);
              answers.push(() => resolve(result));
            } catch (error) {
              // A full disk ends the whole transaction.
              if (!db.inTransaction) throw error;
              db.sql('ROLLBACK TO one').run();
              answers.push(() => reject(this.#file.explain(error)));
            }
            db.sql('RELEASE one').run();
          }
        },
        group.some(({ sync }) => sync),
      );
    } catch (error) {
      const explained = this.#file.explain(error);
      return group.forEach(({ reject }) => reject(explained));
    }
    for (const answer of answers) answer();
  }
}
