import { createHash } from 'node:crypto';
import type { Database } from '#core/platform/storage/database.ts';
import { asText, type Statements } from '#core/platform/storage/sql.ts';
import type { StoreFormat } from '#core/workspace/stores.ts';

export type Row = Record<string, unknown>;

/** No more than this is in memory at once, unless one row is larger. */
const BATCH_ROWS = 100;
const BATCH_BYTES = 4_000_000;
/** No process has this name, so what was claimed under it is free. A claim means nothing in another database. */
const NOBODY = '0';

function bytesIn(row: Row): number {
  return Object.values(row).reduce<number>(
    (sum, value) => sum + ((value as { length?: number } | null)?.length ?? 8),
    0,
  );
}

export function rowsIn(db: Database, query: string): IteratorObject<Row> {
  return Iterator.from(db.sql<Row>(query).iterate());
}

export async function* fetched(tx: Statements, query: string): AsyncGenerator<Row> {
  await tx.run(`DECLARE moving NO SCROLL CURSOR FOR ${query}`);
  for (let count = 1; ;) {
    const rows = await tx.all<Row>(`FETCH ${count} FROM moving`);
    yield* rows;
    if (rows.length < count) break;
    count = Math.min(count * 2, BATCH_ROWS, Math.ceil(BATCH_BYTES / Math.max(...rows.map(bytesIn))));
  }
  await tx.run('CLOSE moving');
}

function insertion(table: string, row: Row, tuples: string[]): string {
  const columns = Object.keys(row).map((name) => `"${name}"`);
  return `INSERT INTO "${table}" (${columns.join()}) VALUES (${tuples.join('), (')})`;
}

/** The rows all have the same columns. What the table numbers by itself goes on after them. */
export async function fillInPostgres(tx: Statements, table: string, rows: Iterable<Row>): Promise<void> {
  let [batch, bytes] = [[] as Row[], 0];
  const flush = async (): Promise<void> => {
    const values: unknown[] = [];
    const name = (value: unknown): string => `$${values.push(typeof value === 'string' ? asText(value) : value)}`;
    const tuples = batch.map((row) => Object.values(row).map(name).join());
    if (batch[0]) await tx.run(insertion(table, batch[0], tuples), values);
    [batch, bytes] = [[], 0];
  };
  for (const row of rows) if (batch.push(row) === BATCH_ROWS || (bytes += bytesIn(row)) > BATCH_BYTES) await flush();
  await flush();
  const numbered = await numberedColumnOf(tx, table);
  if (numbered)
    await tx.run(
      `SELECT setval(pg_get_serial_sequence('${table}', '${numbered}'), max("${numbered}")) FROM "${table}"`,
    );
  await tx.run(`ANALYZE "${table}"`);
}

export function addInSqlite(db: Database, table: string, row: Row): void {
  const values = Object.values(row);
  db.sql(insertion(table, row, [values.map(() => '?').join()])).run(values);
}

async function numberedColumnOf(tx: Statements, table: string): Promise<string | undefined> {
  const query = "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attidentity <> ''";
  return (await tx.first<{ attname: string }>(query, [table]))?.attname;
}

function unclaimed(row: Row): Row {
  return row.owner ? { ...row, owner: NOBODY } : row;
}

export async function storeToPostgres(db: Database, tx: Statements, { tables }: StoreFormat): Promise<void> {
  for (const table of tables) {
    // A table that is read in the order of storing has SQLite's own numbers as a column there.
    const columns = (await numberedColumnOf(tx, table)) === 'rowid' ? 'rowid AS rowid, *' : '*';
    await fillInPostgres(tx, table, rowsIn(db, `SELECT ${columns} FROM "${table}"`).map(unclaimed));
  }
}

/** In place of what it holds. */
export async function storeToSqlite(tx: Statements, db: Database, { tables }: StoreFormat): Promise<void> {
  for (const table of tables.toReversed()) db.exec(`DELETE FROM "${table}"`);
  for (const table of tables)
    for await (const row of fetched(tx, `TABLE "${table}"`)) addInSqlite(db, table, unclaimed(row));
}

export async function hasRows(on: Statements, tables: readonly string[]): Promise<boolean> {
  return (
    (await on.first(`SELECT WHERE ${tables.map((table) => `EXISTS (TABLE "${table}")`).join(' OR ')}`)) !== undefined
  );
}

/** A hash of all that a store holds, or nothing if it is empty. */
export function digestOf(db: Database, { tables }: StoreFormat): string | undefined {
  let hash: ReturnType<typeof createHash> | undefined;
  for (const table of tables)
    for (const row of rowsIn(db, `SELECT * FROM "${table}"`))
      (hash ??= createHash('sha256')).update(JSON.stringify(row));
  return hash?.digest('hex');
}
