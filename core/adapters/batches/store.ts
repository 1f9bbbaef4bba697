import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';

/** The formats of the file, oldest first. Add to the list; never edit it. */
const MIGRATIONS = [
  `
  CREATE TABLE batches (id TEXT PRIMARY KEY, data TEXT NOT NULL, owner TEXT) STRICT;
  CREATE TABLE rows (
    key        INTEGER PRIMARY KEY,
    batch      TEXT NOT NULL,
    identity   TEXT NOT NULL,              -- follows from what the row holds, so it is known wherever it moves
    number     INTEGER,                    -- its place in the file; absent once it has left the file
    cells      TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'pending',
    session    TEXT,                       -- stored before the session is made
    seq        INTEGER NOT NULL DEFAULT 0, -- the session's entry that the result is of
    result     TEXT NOT NULL DEFAULT '{}',
    cost       REAL,
    sunk_cost  REAL NOT NULL DEFAULT 0,    -- of its earlier sessions
    unpriced   INTEGER NOT NULL DEFAULT 0,
    corrected  INTEGER NOT NULL DEFAULT 0,
    UNIQUE (batch, identity)
  ) STRICT;
  CREATE INDEX rows_in_order ON rows (batch, number);
  CREATE INDEX rows_by_status ON rows (batch, status, number, cost, sunk_cost, unpriced);
  `,
];

const PAGE = 200;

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

type StoredRow = Omit<Row, 'cells' | 'result' | 'session' | 'costUsd' | 'isCorrected'> &
  Record<'cells' | 'result', string> & { session: string | null; cost: number | null; corrected: number };

/** A workspace's batches. A row's result is kept here too, so that it outlives the row's session. */
class BatchStore implements Disposable {
  readonly #workspace: Workspace;
  readonly #file: WorkspaceDatabase;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#file = new WorkspaceDatabase(workspace, 'batches.db', MIGRATIONS);
  }

  /** All that `work` does here is one transaction. */
  together<T>(work: () => T, options?: { sync?: boolean }): T {
    return this.#file.write(work, options);
  }

  /** Newest first. */
  list(): Batch[] {
    const texts = this.#file.read((db) => db.sql<string>('SELECT data FROM batches ORDER BY rowid DESC').pluck().all());
    return texts.map((text) => this.#unseal(text));
  }

  get(id: string): Batch {
    const text = this.#file.read((db) => db.sql<string>('SELECT data FROM batches WHERE id = ?').pluck().get(id));
    if (text === undefined) throw new SignalboxError('not-found', `There is no batch "${id}" in this workspace.`);
    return this.#unseal(text);
  }

  save(batch: Batch): void {
    const upsert = 'INSERT INTO batches (id, data) VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data';
    this.#run(upsert, batch.id, this.#seal(batch));
  }

  change(id: string, changes: Partial<Batch>): void {
    this.together(() => this.save({ ...this.get(id), ...changes }));
  }

  delete(id: string): void {
    this.#run('DELETE FROM rows WHERE batch = ?', id);
    this.#run('DELETE FROM batches WHERE id = ?', id);
  }

  /** Whether a live process is running it. */
  isHeld(id: string): boolean {
    return this.#file.read((db) => {
      const owner = db.sql<string | null>('SELECT owner FROM batches WHERE id = ?').pluck().get(id);
      return typeof owner === 'string' && db.owner.isAlive(owner);
    });
  }

  setHeld(id: string, isHeld: boolean): void {
    this.#file.write((db) =>
      this.#run('UPDATE batches SET owner = ? WHERE id = ?', isHeld ? db.owner.claim() : null, id),
    );
  }

  /** Makes these the batch's rows. One that it has had before keeps what became of it. */
  setRows(id: string, rows: Iterable<{ identity: string; number: number; cells: JsonObject }>): void {
    const upsert = `INSERT INTO rows (batch, identity, number, cells) VALUES (?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET number = excluded.number`;
    this.#file.write((db) => {
      const { failed } = this.totals(id).counts;
      const lastKey = db.sql('SELECT coalesce(max(key), 0) FROM rows').pluck().get();
      this.#run('UPDATE rows SET number = NULL WHERE batch = ?', id);
      for (const { identity, number, cells } of rows) db.sql(upsert).run(id, identity, number, this.#seal(cells));
      if (this.totals(id).counts.failed < failed) this.#run('UPDATE rows SET corrected = 1 WHERE key > ?', lastKey);
      this.#run("DELETE FROM rows WHERE batch = ? AND status = 'pending' AND number IS NULL", id);
    });
  }

  page(id: string, { status, after = 0, offset = 0, limit = PAGE }: RowFilter = {}): Row[] {
    const select = `SELECT * FROM rows WHERE batch = @id AND number > @after ${status ? 'AND status = @status' : ''}
      ORDER BY number LIMIT @limit OFFSET @offset`;
    const stored = this.#file.read((db) => db.sql<StoredRow>(select).all({ id, status, after, offset, limit }));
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
  *rows(id: string, status?: RowStatus): Generator<Row> {
    for (let page = this.page(id, { status }); page.length > 0;) {
      yield* page;
      page = this.page(id, { status, after: page.at(-1)?.number });
    }
  }

  totals(id: string): Totals {
    const select = `SELECT status, count(number) AS rows, total(cost) + total(sunk_cost) AS cost, max(cost) AS dearest,
      total(unpriced) AS unpriced FROM rows WHERE batch = ? GROUP BY status`;
    type Group = { status: RowStatus; rows: number; cost: number; dearest: number | null; unpriced: number };
    const counts = Object.fromEntries(ROW_STATUSES.map((status) => [status, 0])) as Totals['counts'];
    const totals: Totals = { counts, costUsd: 0, unpriced: 0 };
    for (const { status, rows, cost, dearest, unpriced } of this.#file.read((db) => db.sql<Group>(select).all(id))) {
      counts[status] = rows;
      totals.costUsd += cost;
      totals.unpriced += unpriced;
      if (dearest !== null) totals.dearestUsd = Math.max(dearest, totals.dearestUsd ?? 0);
    }
    return totals;
  }

  /** Marks a row as running in this session, which may be the one that it has. */
  begin({ key, session: before }: Row, session: string): void {
    const afresh = "sunk_cost = sunk_cost + coalesce(cost, 0), cost = NULL, seq = 0, result = '{}',";
    this.#run(
      `UPDATE rows SET ${session === before ? '' : afresh} status = 'running', session = ? WHERE key = ?`,
      session,
      key,
    );
  }

  /** News of a session that the row has left, or older news than it has, changes nothing. */
  settle({ key, session, seq, status, result, costUsd, unpriced }: Row): void {
    const update =
      'UPDATE rows SET status = ?, seq = ?, result = ?, cost = ?, unpriced = ? WHERE key = ? AND session = ? AND seq <= ?';
    this.#run(update, status, seq, this.#seal(result), costUsd ?? null, unpriced, key, session, seq);
  }

  /** For a row that has no session. */
  fail({ key }: Row, detail: string): void {
    this.#run(
      "UPDATE rows SET status = 'failed', session = NULL, result = ? WHERE key = ?",
      this.#seal({ detail }),
      key,
    );
  }

  #run(statement: string, ...values: unknown[]): void {
    this.#file.write((db) => db.sql(statement).run(...values));
  }

  #seal(value: unknown): string {
    return JSON.stringify(maskedValue(value, secretsOf(this.#workspace).masks.seal));
  }

  #unseal<T>(text: string): T {
    return maskedValue(parseJson<T>(text), secretsOf(this.#workspace).masks.unseal);
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }
}

interface RowFilter {
  status?: RowStatus;
  /** A row's number. */
  after?: number;
  offset?: number;
  limit?: number;
}

export const batchStoreOf: (workspace: Workspace) => BatchStore = service(
  (workspace: Workspace) => new BatchStore(workspace),
);
