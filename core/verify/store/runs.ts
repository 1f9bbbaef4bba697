import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { ErrorCode } from '../execution/outcome.ts';
import type { GraphDescription } from '../project/describe.ts';
import { splitRequestId, type Connection } from './connection.ts';
import { awaitsPerson, type RequestRecord, type RunDetails, type RunRecord, totalsOf } from './records.ts';
import { withdrawFrom } from './sign-offs.ts';

// Only a Run's owner writes it and its requests, until the Run ends or the owner dies.

export function insertRun(connection: Connection, run: RunRecord, definitions: { hash: string; json: string }): void {
  connection.sql('INSERT OR IGNORE INTO definitions VALUES (?, ?)').run(definitions.hash, definitions.json);
  connection
    .sql('INSERT INTO runs VALUES (?, ?, ?, ?, 0, ?, ?, ?, ?)')
    .run(
      run.id,
      run.repoPath,
      run.status,
      connection.owner.claim(),
      run.requestKey,
      run.session?.sessionId,
      definitions.hash,
      JSON.stringify(run),
    );
}

export function saveRun(connection: Connection, run: RunRecord): void {
  connection.sql('UPDATE runs SET status = ?, json = ? WHERE id = ?').run(run.status, JSON.stringify(run), run.id);
}

export function saveDetails(connection: Connection, runId: string, details: RunDetails): void {
  connection.sql('INSERT OR REPLACE INTO run_details VALUES (?, ?)').run(runId, JSON.stringify(details));
}

export function saveRequest(connection: Connection, request: RequestRecord): void {
  connection
    .sql('INSERT INTO requests VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json')
    .run(...splitRequestId(request.id), JSON.stringify(request));
}

export function readRun(connection: Connection, id: string): RunRecord {
  const run = connection.first<RunRecord>('SELECT json FROM runs WHERE id = ?', id);
  if (!run) throw new SignalboxError('unknown-run', `There is no Run "${id}". List them with: signalbox runs list`);
  return run;
}

export function runWithKey(
  connection: Connection,
  root: string,
  requestKey: string | undefined,
): RunRecord | undefined {
  return connection.first('SELECT json FROM runs WHERE root = ? AND request_key = ?', root, requestKey);
}

/** Newest first. Without `root`, those of every project. */
export function readRuns(connection: Connection, root: string | undefined, limit: number, offset: number): RunRecord[] {
  const page = 'ORDER BY rowid DESC LIMIT ? OFFSET ?';
  if (root === undefined) return connection.all(`SELECT json FROM runs ${page}`, limit, offset);
  return connection.all(`SELECT json FROM runs WHERE root = ? ${page}`, root, limit, offset);
}

export function readDetails(connection: Connection, runId: string): RunDetails {
  return connection.first('SELECT json FROM run_details WHERE run_id = ?', runId) ?? {};
}

export function readDefinitions(connection: Connection, runId: string): GraphDescription | undefined {
  return connection.first(
    'SELECT json FROM definitions WHERE hash = (SELECT definitions FROM runs WHERE id = ?)',
    runId,
  );
}

export function readRequests(connection: Connection, runId: string): RequestRecord[] {
  return connection.all('SELECT json FROM requests WHERE run_id = ? ORDER BY number', runId);
}

/** Those that were last saved as waiting for a person. */
export function readPendingRequests(connection: Connection, runId: string): RequestRecord[] {
  return connection.all(
    `SELECT json FROM requests WHERE run_id = ? AND json ->> '$.status' IN ('WAITING_HUMAN', 'DEFERRED')`,
    runId,
  );
}

export function readRequest(connection: Connection, id: string): RequestRecord {
  const request = connection.first<RequestRecord>(
    'SELECT json FROM requests WHERE run_id = ? AND number = ?',
    ...splitRequestId(id),
  );
  if (!request) throw new SignalboxError('unknown-request', `There is no request "${id}".`);
  return request;
}

interface Control {
  status: RunRecord['status'];
  owner: string;
  cancelling: 0 | 1;
  /** The hash of the definitions that it was accepted with. */
  definitions: string;
}

export function controlOf(connection: Connection, id: string): Control | undefined {
  return connection.sql<Control>('SELECT status, owner, cancelling, definitions FROM runs WHERE id = ?').get(id);
}

export function isUnderWay(connection: Connection, id: string): boolean {
  const control = controlOf(connection, id);
  return control?.status === 'RUNNING' && connection.owner.isAlive(control.owner);
}

/** How many of a project's Runs this process is carrying out. */
export function countOwnRuns(connection: Connection, root: string): number {
  const query = `SELECT count(*) FROM runs WHERE status = 'RUNNING' AND owner = ? AND root = ?`;
  return connection.sql<number>(query).pluck().get(connection.owner.id, root) ?? 0;
}

/** Takes over a Run from `previous`, its owner until now. */
export function takeRun(connection: Connection, id: string, previous: string): boolean {
  const take = connection.sql(`UPDATE runs SET owner = ? WHERE id = ? AND owner = ? AND status = 'RUNNING'`);
  return connection.write(() => take.run(connection.owner.claim(), id, previous).changes === 1);
}

export function askToCancel(connection: Connection, id: string): void {
  connection.write(() => connection.sql(`UPDATE runs SET cancelling = 1 WHERE id = ? AND status = 'RUNNING'`).run(id));
}

/** How many of a session's Runs have reached a verdict. */
export function roundsOf(connection: Connection, root: string, sessionId: string): number {
  const query = `SELECT count(*) FROM runs WHERE session_id = ? AND root = ? AND status IN ('GREEN', 'RED')`;
  return connection.sql<number>(query).pluck().get(sessionId, root) ?? 0;
}

/** Ends a Run as ERROR from wherever it stands. Only a cancel withdraws its sign-offs: otherwise they stay open. */
export function abandonRun(connection: Connection, id: string, errorCode: ErrorCode, error: string): void {
  connection.write(() => {
    const run = readRun(connection, id);
    if (run.status !== 'RUNNING') return;
    const completedAt = new Date().toISOString();
    const requests = readRequests(connection, id);
    for (const request of requests) {
      if (awaitsPerson(request) && errorCode !== 'CANCELLED') continue;
      if (request.completedAt !== null || request.status === 'BLOCKED') continue;
      if (awaitsPerson(request)) withdrawFrom(connection, request.executionId, request.id);
      if (request.status !== 'RUNNING') Object.assign(request, { executionId: null, source: null });
      saveRequest(
        connection,
        Object.assign(request, { status: 'ERROR', errorCode, error, blockedReason: null, completedAt }),
      );
    }
    connection.sql('DELETE FROM holds WHERE run_id = ?').run(id);
    saveRun(connection, {
      ...run,
      ...totalsOf(run.createdAt, requests),
      status: 'ERROR',
      errorCode,
      error,
      completedAt,
    });
  });
}

/** Ends the Runs of processes that have died. They are never started again by themselves. */
export function reapRuns(connection: Connection): void {
  const running = connection
    .sql<{ id: string; owner: string }>(`SELECT id, owner FROM runs WHERE status = 'RUNNING'`)
    .all();
  for (const { id, owner } of running) {
    if (connection.owner.isAlive(owner)) continue;
    connection.write(() => {
      // It may have been handed over just before its owner left.
      if (controlOf(connection, id)?.owner === owner)
        abandonRun(connection, id, 'OWNER_DIED', 'The process that was running this Run ended. Verify again.');
    });
  }
}
