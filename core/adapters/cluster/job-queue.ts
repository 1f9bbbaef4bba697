import { randomUUID } from 'node:crypto';
import { type JobAttempt, PgBoss } from 'pg-boss';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import type { Core, Need } from '#core/workspace/core.ts';
import { faultLogOf } from './faults.ts';

const QUEUE = 'sessions';
const DAY_S = 86_400;
/** The least that pg-boss allows. */
export const HEARTBEAT_MS = 10_000;

/** A job is tried until it is done: one that was dropped would leave its session running for ever. */
const QUEUE_OPTIONS = {
  heartbeatSeconds: HEARTBEAT_MS / 1000,
  expireInSeconds: 14 * DAY_S,
  retentionSeconds: 3650 * DAY_S,
  retryLimit: 1_000_000,
  warningQueueSize: 1_000_000,
};

/** Someone waits for an input. A session that has lost its worker was ahead of all those, and stays so. */
const PRIORITY = { unattended: 0, input: 1, interrupted: 2 };

const MIGRATIONS = ['CREATE TABLE workers (owner text PRIMARY KEY, has jsonb NOT NULL)'];

/** Which workers can do a job. Its workflow is also its lane: a flood of one does not shut out another. */
export interface Route {
  workflow: string;
  needs: Need[];
}

/** Do what this root session needs. */
export interface SessionJob extends Route {
  session: string;
  /** In epoch milliseconds. */
  dueAt?: number;
  /** Why the earlier tries failed, and how many did. */
  setback?: { reason: string; count: number };
}

export type Job = JobAttempt & { data: SessionJob | { schedule: string }; groupId?: string | null; startAfter: Date };

export function laneOf({ workflow, needs }: Route): string {
  return JSON.stringify([workflow, ...needs]);
}

function through(on: Statements): {
  db: { executeSql(text: string, values?: unknown[]): Promise<{ rows: unknown[] }> };
} {
  return { db: { executeSql: async (text, values) => ({ rows: await on.all(text, values) }) } };
}

/**
 * The work that waits for a worker, on pg-boss. A root session's row names the one job that may take it forward, and
 * only that job's current attempt gets the lease.
 */
export class JobQueue implements AsyncDisposable {
  readonly #db: Postgres;
  readonly #boss: PgBoss;
  readonly #unannounced = new Set<string | null>();
  #announcing = Promise.resolve();

  private constructor(db: Postgres, boss: PgBoss) {
    this.#db = db;
    this.#boss = boss;
  }

  /** A process that `supervises` retries the jobs of silent workers, and sends those of schedules. */
  static async open(core: Core, db: Postgres, { supervises = false } = {}): Promise<JobQueue> {
    const boss = new PgBoss({
      ...through(db),
      supervise: supervises,
      schedule: supervises,
      registerInstance: false,
      superviseIntervalSeconds: 1,
      monitorIntervalSeconds: 1,
      cronMonitorIntervalSeconds: 5,
    }).on('error', faultLogOf(core));
    await db.migrate('workers', MIGRATIONS);
    await boss.start();
    if (!(await boss.getQueue(QUEUE))) await boss.createQueue(QUEUE, QUEUE_OPTIONS);
    return new JobQueue(db, boss);
  }

  /** For `tx` to commit. Unless it is `unattended`, it becomes the session's job. */
  async add(tx: Statements, data: SessionJob, kind: keyof typeof PRIORITY = 'unattended'): Promise<void> {
    const takesOver = kind !== 'unattended';
    const id = randomUUID();
    const startAfter = data.dueAt === undefined ? undefined : new Date(data.dueAt);
    const options = { id, startAfter, priority: PRIORITY[kind], group: { id: laneOf(data) } };
    await this.#boss.send(QUEUE, data, { ...options, ...through(tx) });
    if (takesOver) await tx.run('UPDATE sessions SET job = $1 WHERE id = $2', [id, data.session]);
    if ((data.dueAt ?? 0) <= Date.now())
      this.#db.afterCommit(tx, () => this.#announce(takesOver ? data.session : null));
  }

  /** A burst of new sessions is announced once. Workers also look by themselves, so none of this has to arrive. */
  #announce(session: string | null): void {
    if (this.#unannounced.has(session)) return;
    this.#unannounced.add(session);
    this.#announcing = this.#announcing.then(() => {
      this.#unannounced.delete(session);
      return this.#db.notify('job', session).catch(() => {});
    });
  }

  /** Told of each job that can start at once, with its session if that was another job's until now. */
  onAdded(listener: (session: string | null) => void): void {
    this.#db.listen('job', listener);
  }

  fetch(batchSize: number, ignoreGroups: string[]): Promise<Job[]> {
    return this.#boss.fetch<Job['data']>(QUEUE, { batchSize, ignoreGroups, includeMetadata: true });
  }

  /** pg-boss puts a silent worker's jobs back at the priority that they came with. */
  async promoteRetries(): Promise<void> {
    await this.#db.run(`UPDATE pgboss.job SET priority = ${PRIORITY.interrupted}
      WHERE name = '${QUEUE}' AND state = 'retry' AND priority < ${PRIORITY.interrupted}`);
  }

  /** Shows that they are being worked on. Gives the ids of those that are still this process's. */
  async touch(jobs: JobAttempt[]): Promise<string[]> {
    return (await this.#boss.touch(QUEUE, jobs)).settled ?? [];
  }

  /** An attempt that has passed is left alone. */
  async finish(jobs: JobAttempt[]): Promise<void> {
    await this.#boss.deleteJob(QUEUE, jobs);
  }

  /** Ends a job and leaves its work to a new one, unless its attempt has passed. */
  async handOn(job: JobAttempt, data: SessionJob): Promise<void> {
    await this.#db.transaction(async (tx) => {
      const own = await tx.first('SELECT 1 FROM sessions WHERE id = $1 AND job = $2 FOR UPDATE', [
        data.session,
        job.id,
      ]);
      const { affected } = await this.#boss.deleteJob(QUEUE, job, through(tx));
      if (affected > 0) await this.add(tx, data, own ? 'interrupted' : 'unattended');
    });
  }

  /**
   * Makes a job its session's own, in the transaction that takes the lease. Throws `taken-over` if the attempt has
   * passed or, with `isOwnAlready`, if the session has another job by now.
   */
  async bind(tx: Statements, session: string, { id, retryCount }: JobAttempt, isOwnAlready = false): Promise<void> {
    // The share lock keeps the attempt from passing until the lease is committed.
    const update = `UPDATE sessions SET job = $2 WHERE id = $1 AND (NOT $4 OR job = $2) AND EXISTS (
      SELECT FROM pgboss.job WHERE name = '${QUEUE}' AND id = $2 AND retry_count = $3 AND state = 'active' FOR SHARE)`;
    if ((await tx.run(update, [session, id, retryCount, isOwnAlready])) === 0) throw takenOver(session);
  }

  /** The id of the job that took a session's last input forward, or is yet to. */
  async jobOf(session: string): Promise<string | undefined> {
    return (await this.#db.first<{ job?: string }>('SELECT job FROM sessions WHERE id = $1', [session]))?.job;
  }

  async isAtWork(session: string): Promise<boolean> {
    const query = `SELECT 1 FROM sessions JOIN pgboss.job AS j ON j.name = '${QUEUE}' AND j.id = sessions.job
      WHERE sessions.id = $1 AND j.state <= 'active'`;
    return (await this.#db.first(query, [session])) !== undefined;
  }

  /** Says what this worker has, for as long as its process lives. */
  async enlist(has: readonly Need[]): Promise<void> {
    await this.#db.run('DELETE FROM workers WHERE NOT is_alive(owner)');
    const insert = 'INSERT INTO workers VALUES ($1, $2) ON CONFLICT DO NOTHING';
    await this.#db.run(insert, [this.#db.claim(), JSON.stringify(has)]);
  }

  async anyWorkerHas(need: Need): Promise<boolean> {
    return (await this.#db.first('SELECT FROM workers WHERE has ? $1 AND is_alive(owner)', [need])) !== undefined;
  }

  /**
   * The jobs with work to do that wait after a failure, or are due with no worker alive that could do them. Only the
   * `local` things count as needs.
   */
  heldUp(local: Need[], limit: number): Promise<(SessionJob & { hasWorker: boolean })[]> {
    const query = `WITH alive AS MATERIALIZED (
        SELECT array(SELECT unnest($1::text[]) EXCEPT SELECT jsonb_array_elements_text(has)) AS lacks
        FROM workers WHERE is_alive(owner))
      SELECT data || jsonb_build_object('hasWorker', has_worker) AS job
      FROM pgboss.job AS j,
        LATERAL (SELECT EXISTS (SELECT FROM alive WHERE NOT data -> 'needs' ?| lacks) AS has_worker) AS route
      WHERE name = '${QUEUE}' AND state <= 'active' AND NOT blocked AND start_after <= now() + interval '10 minutes'
        AND data ? 'session' AND ((data ? 'setback' AND state < 'active') OR (start_after <= now() AND NOT has_worker))
        AND coalesce(
          (SELECT CASE WHEN status = 'running' THEN job = j.id
             WHEN data ? 'dueAt' AND (status = 'awaiting_input' OR is_stopped) THEN true END
           FROM sessions WHERE id = data ->> 'session'),
          EXISTS (SELECT FROM firings WHERE session = data ->> 'session' AND state = 'waiting'))
      LIMIT $2`;
    return this.#db.all<{ job: never }>(query, [local, limit]).then((rows) => rows.map(({ job }) => job));
  }

  /** Leaves exactly these schedules. One whose times were missed fires once. */
  async setSchedules(tx: Statements, schedules: { name: string; cron: string; timezone: string }[]): Promise<void> {
    const keyOf = (schedule: object): string => sha256(JSON.stringify(schedule));
    const stored = (await this.#boss.getSchedules(QUEUE)).map(({ key }) => key);
    for (const key of new Set(stored).difference(new Set(schedules.map(keyOf))))
      await this.#boss.unschedule(QUEUE, key, through(tx));
    for (const schedule of schedules.filter((each) => !stored.includes(keyOf(each)))) {
      const { name, cron, timezone: tz } = schedule;
      const precision = cron.split(/\s+/).length > 5 ? 'second' : 'minute';
      await this.#boss
        .schedule(
          QUEUE,
          cron,
          { schedule: name },
          { key: keyOf(schedule), tz, missed: 'once', precision, ...through(tx) },
        )
        .catch((error: Error) => {
          if (error instanceof SignalboxError) throw error;
          throw new SignalboxError('invalid-config', `The schedule "${name}" cannot run on workers: ${error.message}.`);
        });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#announcing, this.#boss.stop({ graceful: false })]);
  }
}

/** For a workspace that leaves the database. */
export async function clearQueue(tx: Statements): Promise<void> {
  await tx.run(`DELETE FROM pgboss.schedule WHERE name = '${QUEUE}'; DELETE FROM pgboss.job WHERE name = '${QUEUE}'`);
}

export function takenOver(session: string): SignalboxError {
  return new SignalboxError('taken-over', `Session ${session} was taken over by another worker.`);
}
