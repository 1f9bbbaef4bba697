import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Profile } from '../declarations/model.ts';
import {
  countsInOwnRunOnly,
  type ErrorCode,
  type EvalOutcome,
  type EvalResult,
  type EvalVerdict,
  type TokenUsage,
} from '../execution/outcome.ts';
import type { Connection } from './connection.ts';

const MAX_RECORDS = 10_000;
const MAX_TOTAL_BYTES = 1024 ** 3;
const MAX_RECORD_BYTES = 16 * 1024 * 1024;
const MAX_MANIFEST_BYTES = 64 * 1024;
/** A reuse is noted at most this often, so that a Run which changes nothing writes next to nothing. */
const USE_RESOLUTION_MS = 60 * 60 * 1000;

/** One performance of an eval. `id` is that of the request which began it. */
export interface ExecutionStart {
  id: string;
  runId: string;
  repoPath: string;
  evalId: string;
  evalDefHash: string;
  key: string | null;
  profile: Profile;
  startedAt: string;
}

/** An ended execution, without its bulky result and inputs. */
export interface Execution extends ExecutionStart {
  status: EvalVerdict | 'ERROR';
  errorCode?: ErrorCode;
  error?: string;
  usage?: TokenUsage;
  provenance?: JsonObject;
  lackedSecrets?: true;
  rewrote?: string[];
  shared?: EvalOutcome['shared'];
  completedAt: string;
  durationMs: number;
}

/** What an execution judged. `files` is the manifest of its target, and `inputFiles` those of the rest. */
export interface ExecutionInputs {
  fingerprints: Record<string, string>;
  files?: Record<string, string>;
  inputFiles?: Record<string, Record<string, string>>;
  namedFiles?: Record<string, string>;
}

/** Saves how an execution ended. A verdict under a key becomes that key's reusable record; an error never does. */
export function recordExecution(
  connection: Connection,
  start: ExecutionStart,
  outcome: EvalOutcome,
  inputs: ExecutionInputs,
): Execution {
  const { result, ...about } = outcome;
  const now = Date.now();
  const execution: Execution = {
    ...start,
    ...about,
    status: result?.verdict ?? 'ERROR',
    completedAt: about.shared?.completedAt ?? new Date(now).toISOString(),
    durationMs: about.shared?.durationMs ?? Math.max(0, now - Date.parse(start.startedAt)),
  };
  const documents = [JSON.stringify(execution), boundedJson(inputs), result ? JSON.stringify(result) : null];
  const bytes = documents.reduce((sum, json) => sum + Buffer.byteLength(json ?? ''), 0);
  const usedAt = result && !countsInOwnRunOnly(outcome) && start.key !== null && bytes <= MAX_RECORD_BYTES ? now : null;
  connection
    .sql('INSERT INTO executions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)')
    .run(start.id, start.repoPath, start.evalId, start.evalDefHash, start.key, usedAt, bytes, ...documents);
  return execution;
}

/** The target's manifest has a limit, and those of the inputs share another. What does not fit is left out. */
function boundedJson(inputs: ExecutionInputs): string {
  const fits = (manifest: unknown): boolean => Buffer.byteLength(JSON.stringify(manifest ?? {})) <= MAX_MANIFEST_BYTES;
  const { files, inputFiles = {} } = inputs;
  let room = MAX_MANIFEST_BYTES;
  const kept = Object.entries(inputFiles).filter(
    ([, each]) => fits(each) && (room -= JSON.stringify(each).length) >= 0,
  );
  return JSON.stringify({
    ...inputs,
    files: fits(files) ? files : undefined,
    inputFiles: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  });
}

export function findExecution(connection: Connection, id: string): Execution | undefined {
  return connection.first('SELECT json FROM executions WHERE id = ?', id);
}

export function resultOf(connection: Connection, id: string): EvalResult | undefined {
  return connection.first('SELECT result FROM executions WHERE id = ?', id);
}

export function inputsOf(connection: Connection, id: string): ExecutionInputs | undefined {
  return connection.first('SELECT inputs FROM executions WHERE id = ?', id);
}

const RECORDS_OF_KEY = 'SELECT json FROM executions WHERE key = ? AND used_at IS NOT NULL ORDER BY seq DESC';

/** The key's last completed verdict. */
export function findRecord(connection: Connection, key: string | null): Execution | undefined {
  return key === null ? undefined : connection.first(`${RECORDS_OF_KEY} LIMIT 1`, key);
}

/** Newest first. */
export function historyOf(connection: Connection, key: string): Execution[] {
  return connection.all(RECORDS_OF_KEY, key);
}

export function listRecords(connection: Connection, history: boolean): Execution[] {
  const latest = history ? '' : 'AND seq IN (SELECT max(seq) FROM executions WHERE used_at IS NOT NULL GROUP BY key)';
  return connection.all(`SELECT json FROM executions WHERE used_at IS NOT NULL ${latest} ORDER BY seq DESC`);
}

/** Stops a key's records from being reused, and says how many there were. Runs keep their results. */
export function forgetKey(connection: Connection, key: string): number {
  return connection.write(
    () => connection.sql('UPDATE executions SET used_at = NULL WHERE key = ? AND used_at IS NOT NULL').run(key).changes,
  );
}

export function noteReuse(connection: Connection, ids: string[]): void {
  const now = Date.now();
  connection
    .sql('UPDATE executions SET used_at = ? WHERE id IN (SELECT value FROM json_each(?)) AND +used_at < ?')
    .run(now, JSON.stringify(ids), now - USE_RESOLUTION_MS);
}

/** A record takes its key's earlier ones with it, or a verdict that it had overruled would hold again. */
export function evictRecords(connection: Connection, maxRecords = MAX_RECORDS, maxBytes = MAX_TOTAL_BYTES): void {
  const excess = connection.sql<{ seq: number; key: string }>(
    `SELECT seq, key FROM executions WHERE seq IN (
       SELECT seq FROM (
         SELECT seq, count(*) OVER recent AS place, sum(bytes) OVER recent AS total FROM executions
         WHERE used_at IS NOT NULL WINDOW recent AS (ORDER BY used_at DESC, seq DESC))
       WHERE place > ? OR total > ?)`,
  );
  const evict = connection.sql(
    'UPDATE executions SET used_at = NULL WHERE key = ? AND seq <= ? AND used_at IS NOT NULL',
  );
  for (const { seq, key } of excess.all(maxRecords, maxBytes)) evict.run(key, seq);
}

/** How the records stood at one moment, in any process. */
export interface RecordsMark {
  seq: number;
  reusable: number;
}

export function markRecords(connection: Connection): RecordsMark {
  const query = `SELECT (SELECT max(seq) FROM executions) AS seq, count(*) AS reusable FROM executions WHERE used_at IS NOT NULL`;
  const mark = connection.sql<RecordsMark>(query).get();
  return { seq: mark?.seq ?? 0, reusable: mark?.reusable ?? 0 };
}

/** The keys and eval ids of the executions between two marks. Nothing, if a record was dropped: that may be any. */
export function executedBetween(
  connection: Connection,
  from: RecordsMark,
  to: RecordsMark,
): Set<string | null> | undefined {
  const added = connection
    .sql<{ key: string | null; evalId: string; usedAt: number | null }>(
      'SELECT key, eval_id AS evalId, used_at AS usedAt FROM executions WHERE seq > ? AND seq <= ?',
    )
    .all(from.seq, to.seq);
  const reusable = from.reusable + added.filter(({ usedAt }) => usedAt !== null).length;
  if (reusable !== to.reusable || from.seq > to.seq) return undefined;
  return new Set(added.flatMap(({ key, evalId }) => [key, evalId]));
}

/** An eval's latest execution in this project, however it ended. */
export function lastAttempt(connection: Connection, root: string, evalId: string): Execution | undefined {
  return connection.first(
    'SELECT json FROM executions WHERE eval_id = ? AND root = ? ORDER BY seq DESC LIMIT 1',
    evalId,
    root,
  );
}

/** The last few verdicts on the same definition of an eval, newest first: this project's, or else another's. */
export function recentVerdicts(connection: Connection, root: string, evalId: string, defHash: string): Execution[] {
  const verdicts = 'SELECT json FROM executions WHERE eval_id = ? AND def_hash = ? AND used_at IS NOT NULL';
  const own = connection.all<Execution>(`${verdicts} AND root = ? ORDER BY seq DESC LIMIT 5`, evalId, defHash, root);
  return own.length > 0 ? own : connection.all(`${verdicts} ORDER BY seq DESC LIMIT 1`, evalId, defHash);
}

/** The verdicts that people gave in a project, newest first. */
export function humanVerdicts(
  connection: Connection,
  page: { root: string; evalId?: string; limit: number; offset: number },
): [Execution, EvalResult][] {
  return connection.all(
    `SELECT '[' || json || ',' || result || ']' FROM executions
     WHERE root = @root ${page.evalId === undefined ? '' : 'AND eval_id = @evalId'}
       AND json ->> '$.profile.kind' = 'human' AND result IS NOT NULL AND json ->> '$.shared' IS NULL
     ORDER BY seq DESC LIMIT @limit OFFSET @offset`,
    page,
  );
}
