import type { Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';

const MIGRATIONS = [
  `
  CREATE TABLE experiments (
    number   INTEGER PRIMARY KEY,
    workflow TEXT NOT NULL,
    at       INTEGER NOT NULL,   -- the same for the models of one command
    version  TEXT NOT NULL,
    mode     TEXT NOT NULL,
    model    TEXT
  ) STRICT;

  CREATE TABLE results (
    key        INTEGER PRIMARY KEY,
    experiment INTEGER NOT NULL REFERENCES experiments,
    status     TEXT NOT NULL,
    cost       REAL,
    tokens     INTEGER,
    duration   INTEGER NOT NULL,
    session    TEXT,
    stamp      TEXT NOT NULL,    -- of the files that the case was run from
    result     TEXT NOT NULL
  ) STRICT;
  CREATE INDEX results_by_experiment ON results (experiment, status, cost, tokens, duration, session);

  -- The result that stands for each case: of its latest runs, one that failed if any did.
  CREATE TABLE latest (
    workflow TEXT NOT NULL,
    id       TEXT NOT NULL,
    at       INTEGER NOT NULL,
    result   INTEGER NOT NULL REFERENCES results,
    PRIMARY KEY (workflow, id)
  ) STRICT, WITHOUT ROWID;
  `,
];

/** How many of a workflow's experiments are listed, of those with a model and of its replays. */
const LISTED = 100;

interface Measured {
  id: string;
  verdict: { status: string };
  durationMs: number;
  model?: string;
  costUsd?: number;
  tokens?: number;
  sessionId?: string;
}

interface Heading<Mode> {
  workflow: string;
  at: number;
  version: string;
  mode: Mode;
}

type Listed<Mode> = Heading<Mode> &
  Omit<Measured, 'id' | 'verdict' | 'sessionId'> & { number: number; runs: number; passed: number };

/** The results of cases. It takes them with their secrets masked. */
export class ExperimentStore<Result extends Measured, Mode extends string> implements Disposable {
  readonly #file: WorkspaceDatabase;

  constructor(workspace: Workspace) {
    this.#file = new WorkspaceDatabase(workspace, 'experiments.db', MIGRATIONS);
  }

  /** Adds a result to the experiment `number`, or to a new one, and gives the number. */
  add(experiment: Heading<Mode> & { number?: number }, result: Result, stamp: string): number {
    const { workflow, at, version, mode } = experiment;
    const { id, verdict, model, costUsd, tokens, durationMs, sessionId } = result;
    return this.#file.write((db) => {
      const number = db
        .sql<number>(
          `INSERT INTO experiments VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET model = coalesce(model, excluded.model) RETURNING number`,
        )
        .pluck()
        .get(experiment.number, workflow, at, version, mode, model)!;
      const { lastInsertRowid } = db
        .sql('INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)')
        .run(number, verdict.status, costUsd, tokens, durationMs, sessionId, stamp, JSON.stringify(result));
      db.sql(
        `INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, result = excluded.result
         WHERE excluded.at != at OR ? = 'failed'`,
      ).run(workflow, id, at, lastInsertRowid, verdict.status);
      return number;
    });
  }

  /** The newest first, or only the one with this number. Amounts are means. */
  list(workflow: string, number?: number): Listed<Mode>[] {
    const query = `SELECT number, workflow, at, version, mode, model, count(*) AS runs, sum(status = 'passed') AS passed,
        avg(cost) AS costUsd, avg(tokens) AS tokens, avg(duration) AS durationMs
      FROM (SELECT *, row_number() OVER (PARTITION BY mode = 'replay' ORDER BY number DESC) AS place FROM experiments
        WHERE workflow = @workflow AND (@number IS NULL OR number = @number))
      CROSS JOIN results ON experiment = number
      WHERE place <= ${LISTED} AND status != 'skipped' GROUP BY number ORDER BY number DESC`;
    const rows = this.#file.read((db) => db.sql<Listed<Mode>>(query).all({ workflow, number }));
    return rows.map((row) => ({
      ...row,
      model: row.model ?? undefined,
      costUsd: row.costUsd ?? undefined,
      tokens: row.tokens ?? undefined,
    }));
  }

  results(number: number): Result[] {
    const query = 'SELECT result FROM results WHERE experiment = ? ORDER BY key';
    return this.#file.read((db) => db.sql<string>(query).pluck().all(number)).map((text) => JSON.parse(text));
  }

  latest(workflow: string): { result: Result; mode: Mode; stamp: string }[] {
    const query = `SELECT results.result, mode, stamp FROM latest
      JOIN results ON key = latest.result JOIN experiments ON number = experiment WHERE latest.workflow = ? ORDER BY id`;
    return this.#file
      .read((db) => db.sql<{ result: string; mode: Mode; stamp: string }>(query).all(workflow))
      .map((row) => ({ ...row, result: JSON.parse(row.result) }));
  }

  /** The sessions of the results that were no replays. */
  liveSessions(workflow: string): Set<string> {
    const query = `SELECT session FROM experiments CROSS JOIN results ON experiment = number
      WHERE workflow = ? AND mode != 'replay'`;
    return new Set(this.#file.read((db) => db.sql<string>(query).pluck().all(workflow)));
  }

  /** Changes when another process adds a result, the very first included. */
  othersVersion(): string {
    return this.#file.read((db) => `${db.path} ${db.othersVersion}`);
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }
}
