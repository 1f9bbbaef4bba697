import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { secretsOf, unsealed } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openStore, type Store } from '#core/workspace/stores.ts';
import { BATCHES } from './format.ts';

const PAGE = 200;
/** Rows in one INSERT, since PostgreSQL is a round trip away. */
const ROWS_AT_ONCE = 100;

/** `deleted`: its session went before its end was seen, so it is not run again. */
export const ROW_STATUSES = ['pending', 'running', 'waiting', 'completed', 'failed', 'deleted'] as const;
export type RowStatus = (typeof ROW_STATUSES)[number];

export interface Batch {
  id: string;
  workflow: string;
  trigger: string;
  /** The file or folder: its path from the workspace, or the name of an upload. */
  source: string;
  kind: 'file' | 'folder' | 'upload';
  createdAt: number;
  /** In the file's order. `input` is a variable's name, `message`, or empty to leave the column out. */
  columns: { name: string; input: string }[];
  notes: string[];
  mayGroupByDots: boolean;
  /** The last time that it was run. `rows` is how many it had before it. */
  run?: { startedAt: number; rows: number; finished: number; parallel?: number; maxUsd?: number };
  /** Why that run ends, or ended, before its last row. */
  stopped?: string;
}

export interface Row {
  key: number;
  number: number;
  cells: JsonObject;
  status: RowStatus;
  session?: string;
  seq: number;
  /** `detail` is why it failed, or what it waits for. */
  result: { reply?: string; returns?: JsonObject; detail?: string };
  costUsd?: number;
  /** How many of its model calls had no known price. */
  unpriced: number;
  /** It came into the file as a failed row left it. */
  isCorrected: boolean;
}

export interface Totals {
  counts: Record<RowStatus, number>;
  /** With the sessions of rows that were run afresh, or have left the file. */
  costUsd: number;
  dearestUsd?: number;
  unpriced: number;
}

interface NewRow {
  identity: string;
  number: number;
  cells: JsonObject;
}

type StoredRow = Omit<Row, 'cells' | 'result' | 'session' | 'costUsd' | 'isCorrected'> &
  Record<'cells' | 'result', string> & { session: string | null; cost: number | null; corrected: number };

/** A workspace's batches. A row's result is kept here too, so that it outlives the row's session. */
export class BatchStore {
  readonly #workspace: Workspace;
  readonly #store: Store;
  /** The store itself, or one transaction in it. */
  readonly #sql: Statements;

  constructor(workspace: Workspace, store: Store, sql: Statements = store) {
    this.#workspace = workspace;
    this.#store = store;
    this.#sql = sql;
  }

  /** All that `work` does with the store that it is given is one transaction, beside which no other of these runs. */
  together<T>(work: (store: BatchStore) => Promise<T>, options?: { sync?: boolean }): Promise<T> {
    if (this.#sql !== this.#store) return work(this);
    return this.#store.transaction(async (tx) => {
      await tx.lock('batches');
      return work(new BatchStore(this.#workspace, this.#store, tx));
    }, options);
  }

  /** Newest first. */
  async list(): Promise<Batch[]> {
    const rows = await this.#sql.all<{ data: string }>('SELECT data FROM batches ORDER BY rowid DESC');
    return rows.map(({ data }) => this.#unseal(data));
  }

  async get(id: string): Promise<Batch> {
    const row = await this.#sql.first<{ data: string }>('SELECT data FROM batches WHERE id = $1', [id]);
    if (!row) throw new SignalboxError('not-found', `There is no batch "${id}" in this workspace.`);
    return this.#unseal(row.data);
  }

  async save(batch: Batch): Promise<void> {
    const upsert = 'INSERT INTO batches (id, data) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET data = $2';
    await this.#sql.run(upsert, [batch.id, this.#seal(batch)]);
  }

  change(id: string, changes: Partial<Batch>): Promise<void> {
    return this.together(async (store) => store.save({ ...(await store.get(id)), ...changes }));
  }

  async delete(id: string): Promise<void> {
    await this.#sql.run('DELETE FROM rows WHERE batch = $1', [id]);
    await this.#sql.run('DELETE FROM batches WHERE id = $1', [id]);
  }

  /** Whether a live process is running it. */
  async isHeld(id: string): Promise<boolean> {
    return (await this.#sql.first('SELECT 1 FROM batches WHERE id = $1 AND is_alive(owner)', [id])) !== undefined;
  }

  async setHeld(id: string, isHeld: boolean): Promise<void> {
    await this.#sql.run('UPDATE batches SET owner = $2 WHERE id = $1', [id, isHeld ? this.#store.claim() : null]);
  }

  /** Makes these the batch's rows. One that it has had before keeps what became of it. */
  setRows(id: string, rows: Iterable<NewRow>): Promise<void> {
    return this.together(async (store) => {
      const sql = store.#sql;
      const { failed } = (await store.totals(id)).counts;
      const last = await sql.first<{ key: number }>('SELECT coalesce(max(key), 0) AS key FROM rows');
      await sql.run('UPDATE rows SET number = NULL WHERE batch = $1', [id]);
      const held: NewRow[] = [];
      for (const row of rows) if (held.push(row) === ROWS_AT_ONCE) await store.#putRows(id, held.splice(0));
      for (const row of held) await store.#putRows(id, [row]);
      if ((await store.totals(id)).counts.failed < failed)
        await sql.run('UPDATE rows SET corrected = 1 WHERE key > $1', [last!.key]);
      await sql.run("DELETE FROM rows WHERE batch = $1 AND status = 'pending' AND number IS NULL", [id]);
    });
  }

  async #putRows(id: string, rows: NewRow[]): Promise<void> {
    const { seal } = secretsOf(this.#workspace).masks;
    const tuples = rows.map((_, n) => `($1, $${3 * n + 2}, $${3 * n + 3}, $${3 * n + 4})`);
    await this.#sql.run(
      `INSERT INTO rows (batch, identity, number, cells) VALUES ${tuples.join()}
       ON CONFLICT (batch, identity) DO UPDATE SET number = excluded.number`,
      [id, ...rows.flatMap(({ identity, number, cells }) => [identity, number, this.#seal(cells, seal)])],
    );
  }

  async page(id: string, { status, after = 0, offset = 0, limit = PAGE }: RowFilter = {}): Promise<Row[]> {
    const select = `SELECT * FROM rows WHERE batch = $1 AND number > $2 ${status ? 'AND status = $5' : ''}
      ORDER BY number LIMIT $3 OFFSET $4`;
    const stored = await this.#sql.all<StoredRow>(select, [id, after, limit, offset, ...(status ? [status] : [])]);
    return stored.map(({ key, number, cells, status, session, seq, result, cost, unpriced, corrected }) => ({
      key,
      number,
      cells: this.#unseal(cells),
      status,
      session: session ?? undefined,
      seq,
      result: this.#unseal(result),
      costUsd: cost ?? undefined,
      unpriced,
      isCorrected: corrected === 1,
    }));
  }

  /** In the file's order, and read as they are needed. */
  async *rows(id: string, status?: RowStatus): AsyncGenerator<Row> {
    for await (const page of this.pages(id, status)) yield* page;
  }

  async *pages(id: string, status?: RowStatus): AsyncGenerator<Row[]> {
    for (let page = await this.page(id, { status }); page.length > 0;) {
      yield page;
      page = await this.page(id, { status, after: page.at(-1)?.number });
    }
  }

  async totals(id: string): Promise<Totals> {
    const select = `SELECT status, count(number) AS rows, sum(coalesce(cost, 0) + sunk_cost) AS cost, max(cost) AS dearest,
      sum(unpriced) AS unpriced FROM rows WHERE batch = $1 GROUP BY status`;
    type Group = { status: RowStatus; rows: number; cost: number; dearest: number | null; unpriced: number };
    const counts = Object.fromEntries(ROW_STATUSES.map((status) => [status, 0])) as Totals['counts'];
    const totals: Totals = { counts, costUsd: 0, unpriced: 0 };
    for (const { status, rows, cost, dearest, unpriced } of await this.#sql.all<Group>(select, [id])) {
      counts[status] = rows;
      totals.costUsd += cost;
      totals.unpriced += unpriced;
      if (dearest !== null) totals.dearestUsd = Math.max(dearest, totals.dearestUsd ?? 0);
    }
    return totals;
  }

  /** Marks a row as running in this session, which may be the one that it has. */
  async begin({ key, session: before }: Row, session: string): Promise<void> {
    const afresh = "sunk_cost = sunk_cost + coalesce(cost, 0), cost = NULL, seq = 0, result = '{}',";
    const update = `UPDATE rows SET ${session === before ? '' : afresh} status = 'running', session = $2 WHERE key = $1`;
    await this.#sql.run(update, [key, session]);
  }

  /** News of a session that the row has left, or older news than it has, changes nothing. */
  async settle({ key, session, seq, status, result, costUsd, unpriced }: Row): Promise<void> {
    const update =
      'UPDATE rows SET seq = $3, status = $4, result = $5, cost = $6, unpriced = $7 WHERE key = $1 AND session = $2 AND seq <= $3';
    await this.#sql.run(update, [key, session, seq, status, this.#seal(result), costUsd, unpriced]);
  }

  /** For a row that has no session. */
  async fail({ key }: Row, detail: string): Promise<void> {
    const update = "UPDATE rows SET status = 'failed', session = NULL, result = $2 WHERE key = $1";
    await this.#sql.run(update, [key, this.#seal({ detail })]);
  }

  #seal(value: unknown, seal = secretsOf(this.#workspace).masks.seal): string {
    return JSON.stringify(maskedValue(value, seal));
  }

  #unseal<T>(text: string): T {
    return unsealed(this.#workspace, parseJson<T>(text));
  }
}

interface RowFilter {
  status?: RowStatus;
  /** A row's number. */
  after?: number;
  offset?: number;
  limit?: number;
}

export const batchStoreOf = service((workspace: Workspace) => new BatchStore(workspace, openStore(workspace, BATCHES)));
