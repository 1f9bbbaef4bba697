import type { CaseResult } from '#core/domain/experiments/case-results.ts';
import type { Experiment, Mode } from '#core/domain/experiments/experiments.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openStore, type Store } from '#core/workspace/stores.ts';
import { EXPERIMENTS } from './format.ts';

/** How many of a workflow's experiments are listed, of those with a model and of its replays. */
const LISTED = 100;

type Heading = Pick<Experiment, 'at' | 'version' | 'mode'> & { workflow: string; number?: number };

/** The results of cases. It takes them with their secrets masked. */
export class ExperimentStore {
  readonly #sql: Store;

  /** `onChange` is called when another process has added a result. */
  constructor(workspace: Workspace, onChange: () => void) {
    this.#sql = openStore(workspace, EXPERIMENTS);
    this.#sql.watch(onChange);
  }

  /** Adds a result to the experiment `number`, or to a new one, and gives the number. */
  add(experiment: Heading, result: CaseResult, stamp: string): Promise<number> {
    const { workflow, at, version, mode } = experiment;
    const { id, verdict, model, costUsd, tokens, durationMs, sessionId } = result;
    return this.#sql.transaction(async (tx) => {
      const { number } =
        (await tx.first<{ number: number }>(
          'UPDATE experiments SET model = coalesce(model, $4) WHERE number = $1 AND workflow = $2 AND at = $3 RETURNING number',
          [experiment.number, workflow, at, model],
        )) ??
        (await tx.first<{ number: number }>(
          'INSERT INTO experiments (workflow, at, version, mode, model) VALUES ($1, $2, $3, $4, $5) RETURNING number',
          [workflow, at, version, mode, model],
        ))!;
      const added = await tx.first<{ key: number }>(
        `INSERT INTO results (experiment, status, cost, tokens, duration, session, stamp, result)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING key`,
        [number, verdict.status, costUsd, tokens, durationMs, sessionId, stamp, JSON.stringify(result)],
      );
      await tx.run(
        `INSERT INTO latest VALUES ($1, $2, $3, $4) ON CONFLICT (workflow, id) DO UPDATE SET at = $3, result = $4
         WHERE latest.at != $3 OR $5 = 'failed'`,
        [workflow, id, at, added!.key, verdict.status],
      );
      await this.#sql.announce(tx);
      return number;
    });
  }

  /** The newest first, or only the one with this number. Amounts are means. */
  async list(workflow: string, number?: number): Promise<Experiment[]> {
    const query = `SELECT number, workflow, at, version, mode, model, count(*) AS runs,
        count(*) FILTER (WHERE status = 'passed') AS passed,
        avg(cost) AS "costUsd", avg(tokens) AS tokens, avg(duration) AS "durationMs"
      FROM (SELECT *, row_number() OVER (PARTITION BY mode = 'replay' ORDER BY number DESC) AS place FROM experiments
        WHERE workflow = $1 AND number = coalesce($2, number)) AS placed
      CROSS JOIN results WHERE experiment = number AND place <= ${LISTED} AND status != 'skipped'
      GROUP BY number, workflow, at, version, mode, model ORDER BY number DESC`;
    return (await this.#sql.all<Experiment>(query, [workflow, number])).map((row) => ({
      ...row,
      model: row.model ?? undefined,
      costUsd: row.costUsd ?? undefined,
      tokens: row.tokens ?? undefined,
    }));
  }

  async results(number: number): Promise<CaseResult[]> {
    const query = 'SELECT result FROM results WHERE experiment = $1 ORDER BY key';
    return (await this.#sql.all<{ result: string }>(query, [number])).map(({ result }) => JSON.parse(result));
  }

  async latest(workflow: string): Promise<{ result: CaseResult; mode: Mode; stamp: string }[]> {
    const query = `SELECT results.result, mode, stamp FROM latest
      JOIN results ON key = latest.result JOIN experiments ON number = experiment WHERE latest.workflow = $1 ORDER BY id`;
    const rows = await this.#sql.all<{ result: string; mode: Mode; stamp: string }>(query, [workflow]);
    return rows.map((row) => ({ ...row, result: JSON.parse(row.result) }));
  }

  /** The sessions of the results that were no replays. */
  async liveSessions(workflow: string): Promise<Set<string>> {
    const query = `SELECT session FROM experiments CROSS JOIN results
      WHERE experiment = number AND workflow = $1 AND mode != 'replay'`;
    return new Set((await this.#sql.all<{ session: string }>(query, [workflow])).map(({ session }) => session));
  }
}
