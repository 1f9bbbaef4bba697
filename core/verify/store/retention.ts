import type { Connection } from './connection.ts';

const ENDED_BEFORE = `SELECT id FROM runs WHERE json ->> '$.completedAt' < @before`;

/**
 * The Runs that made something which still matters: an open sign-off, a person's verdict, an eval's latest result, or one
 * that was reused lately. A session's Runs are counted in the keys of its sign-offs, so those stay together.
 */
const NEEDED = `
  WITH signed AS (
    SELECT json ->> '$.runId' AS id FROM executions WHERE json ->> '$.profile.kind' = 'human' AND result IS NOT NULL
    UNION SELECT json ->> '$.start.runId' FROM sign_offs
    UNION SELECT asker.value ->> '$.runId' FROM sign_offs, json_each(sign_offs.json, '$.askers') AS asker)
  SELECT id FROM signed
  UNION SELECT id FROM runs WHERE session_id IN (SELECT session_id FROM runs WHERE id IN signed)
  UNION SELECT json ->> '$.runId' FROM executions
    WHERE used_at >= @beforeMs OR seq IN (SELECT max(seq) FROM executions GROUP BY eval_id, root)`;

const momentOf = (beforeMs: number): object => ({ beforeMs, before: new Date(beforeMs).toISOString() });

/** The ids of the Runs that `deleteRunsBefore` would delete. */
export function expiredRuns(connection: Connection, beforeMs: number): string[] {
  return connection.sql<string>(`${ENDED_BEFORE} AND id NOT IN (${NEEDED})`).pluck().all(momentOf(beforeMs));
}

/** Deletes the Runs that ended before then, and gives their ids. One that is still needed loses only what it reused. */
export function deleteRunsBefore(connection: Connection, beforeMs: number): string[] {
  return connection.write(() => {
    const ids = expiredRuns(connection, beforeMs);
    const expired = 'SELECT value FROM json_each(@ids)';
    const theirs = `FROM executions WHERE json ->> '$.runId' IN (${expired})`;
    const statements = [
      // A verdict takes its key's earlier ones with it, or one that it had overruled would hold again.
      `UPDATE executions SET used_at = NULL FROM (SELECT key, seq ${theirs} AND used_at IS NOT NULL) AS gone
       WHERE executions.key = gone.key AND executions.seq < gone.seq AND executions.used_at IS NOT NULL`,
      `DELETE ${theirs}`,
      `DELETE FROM requests WHERE run_id IN (${expired})`,
      `DELETE FROM requests WHERE run_id IN (${ENDED_BEFORE}) AND json ->> '$.source.kind' = 'cache'`,
      `DELETE FROM run_details WHERE run_id IN (${ENDED_BEFORE})`,
      `DELETE FROM runs WHERE id IN (${expired})`,
      'DELETE FROM definitions WHERE hash NOT IN (SELECT definitions FROM runs)',
    ];
    for (const statement of statements)
      connection.sql(statement).run({ ...momentOf(beforeMs), ids: JSON.stringify(ids) });
    return ids;
  });
}

/** Gives the space of what was deleted back to the disk. */
export function compact(connection: Connection): void {
  if (connection.sql('PRAGMA freelist_count').pluck().get() === 0) return;
  connection.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
}
