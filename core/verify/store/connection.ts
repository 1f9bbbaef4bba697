import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '#core/domain/basics/json.ts';
import { Emitter } from '#core/platform/events.ts';
import { Database, storing } from '#core/platform/storage/database.ts';

const MIGRATIONS = [
  `
  CREATE TABLE definitions (hash TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE runs (
    id TEXT PRIMARY KEY, root TEXT NOT NULL, status TEXT NOT NULL, owner TEXT NOT NULL,
    cancelling INTEGER NOT NULL DEFAULT 0, request_key TEXT, session_id TEXT,
    definitions TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (root, request_key));
  CREATE INDEX runs_by_root ON runs (root);
  CREATE INDEX runs_running ON runs (owner) WHERE status = 'RUNNING';
  CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
  CREATE TABLE run_details (run_id TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE requests (run_id TEXT NOT NULL, number INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (run_id, number));

  -- An execution is in holds while a process runs it, in sign_offs while it waits for a person, then in executions.
  CREATE TABLE holds (id TEXT PRIMARY KEY, run_id TEXT NOT NULL, owner TEXT NOT NULL, json TEXT NOT NULL);
  CREATE TABLE sign_offs (id TEXT PRIMARY KEY, root TEXT NOT NULL, key TEXT, json TEXT NOT NULL);
  -- used_at is set for as long as the result may be reused.
  CREATE TABLE executions (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, root TEXT NOT NULL, eval_id TEXT NOT NULL, def_hash TEXT NOT NULL,
    key TEXT, used_at INTEGER, bytes INTEGER NOT NULL, json TEXT NOT NULL, inputs TEXT NOT NULL, result TEXT);
  CREATE INDEX executions_by_key ON executions (key) WHERE used_at IS NOT NULL;
  CREATE INDEX executions_by_use ON executions (used_at, seq, bytes) WHERE used_at IS NOT NULL;
  CREATE INDEX executions_by_eval ON executions (eval_id, root);

  -- Caches, which cost only time when lost.
  CREATE TABLE snapshots (
    root TEXT NOT NULL, declaration TEXT NOT NULL, value TEXT NOT NULL, paths TEXT NOT NULL,
    stamps BLOB NOT NULL, digests BLOB NOT NULL, verdicts TEXT NOT NULL, PRIMARY KEY (root, declaration));
  CREATE TABLE declarations (root TEXT PRIMARY KEY, build TEXT NOT NULL, json TEXT NOT NULL);
  `,
];

/** The verification database of the state directory, which every project and process on the machine shares. */
export class Connection extends Database {
  /** Emits after this process has committed a change to Runs, results or sign-offs. */
  readonly changes: Emitter<void> = new Emitter();

  constructor(home: string) {
    storing(home, () => mkdirSync(home, { recursive: true, mode: 0o700 }));
    super(join(home, 'verification.sqlite'), MIGRATIONS);
  }

  /** The documents in a query's one column. */
  all<T>(query: string, ...parameters: unknown[]): T[] {
    return this.sql<string>(query)
      .pluck()
      .all(...parameters)
      .map((json) => parseJson(json));
  }

  first<T>(query: string, ...parameters: unknown[]): T | undefined {
    const json = this.sql<string | null>(query)
      .pluck()
      .get(...parameters);
    return json == null ? undefined : parseJson(json);
  }

  /** Tells `changes` of what it changed, unless `quietly`. */
  override write<T>(work: () => T, { quietly = false, sync = false }: { quietly?: boolean; sync?: boolean } = {}): T {
    if (this.inTransaction) return work();
    const changes = this.sql<number>('SELECT total_changes()').pluck();
    const before = changes.get();
    const result = super.write(work, { sync });
    if (!quietly && changes.get() !== before) this.changes.emit();
    return result;
  }
}

export function splitRequestId(id: string): [runId: string, number: number] {
  const dash = id.lastIndexOf('-');
  return [id.slice(0, dash), Number(id.slice(dash + 1))];
}
