import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { ErrorCode } from '../execution/outcome.ts';
import { awaitsPerson, type RequestRecord, type RunDetails, type RunRecord, totalsOf } from './records.ts';
import { withdrawFrom } from './sign-offs.ts';
import { splitRequestId, type Store } from './store.ts';

// Only a Run's owner writes it and its requests, until the Run ends or the owner dies.

export function insertRun(store: Store, run: RunRecord, definitions: { hash: string; json: string }): void {
  store.sql('INSERT OR IGNORE INTO definitions VALUES (?, ?)').run(definitions.hash, definitions.json);
  store
    .sql('INSERT INTO runs VALUES (?, ?, ?, ?, 0, ?, ?, ?, ?)')
    .run(
      run.id,
      run.repoPath,
      run.status,
      store.owner.claim(),
      run.requestKey,
      run.session?.sessionId,
      definitions.hash,
      JSON.stringify(run),
    );
}

export function saveRun(store: Store, run: RunRecord): void {
  store.sql('UPDATE runs SET status = ?, json = ? WHERE id = ?').run(run.status, JSON.stringify(run), run.id);
}

export function saveDetails(store: Store, runId: string, details: RunDetails): void {
  store.sql('INSERT OR REPLACE INTO run_details VALUES (?, ?)').run(runId, JSON.stringify(details));
}

export function saveRequest(store: Store, request: RequestRecord): void {
  store
    .sql('INSERT INTO requests VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json')
    .run(...splitRequestId(request.id), JSON.stringify(request));
}

export function readRun(store: Store, id: string): RunRecord {
  const run = store.first<RunRecord>('SELECT json FROM runs WHERE id = ?', id);
  if (!run) throw new SignalboxError('unknown-run', `There is no Run "${id}". List them with: signalbox runs list`);
  return run;
}

export function runWithKey(store: Store, root: string, requestKey: string | undefined): RunRecord | undefined {
  return store.first('SELECT json FROM runs WHERE root = ? AND request_key = ?', root, requestKey);
}

/** Newest first. Without `root`, those of every project. */
export function readRuns(store: Store, root: string | undefined, limit: number, offset: number): RunRecord[] {
  const page = 'ORDER BY rowid DESC LIMIT ? OFFSET ?';
  if (root === undefined) return store.all(`SELECT json FROM runs ${page}`, limit, offset);
  return store.all(`SELECT json FROM runs WHERE root = ? ${page}`, root, limit, offset);
}

export function readDetails(store: Store, runId: string): RunDetails {
  return store.first('SELECT json FROM run_details WHERE run_id = ?', runId) ?? {};
}

export function readRequests(store: Store, runId: string): RequestRecord[] {
  return store.all('SELECT json FROM requests WHERE run_id = ? ORDER BY number', runId);
}

export function readRequest(store: Store, id: string): RequestRecord {
  const request = store.first<RequestRecord>(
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

export function controlOf(store: Store, id: string): Control | undefined {
  return store.sql<Control>('SELECT status, owner, cancelling, definitions FROM runs WHERE id = ?').get(id);
}

export function isUnderWay(store: Store, id: string): boolean {
  const control = controlOf(store, id);
  return control?.status === 'RUNNING' && store.owner.isAlive(control.owner);
}

/** Takes over a Run from `previous`, its owner until now. */
export function takeRun(store: Store, id: string, previous: string): boolean {
  const take = store.sql(`UPDATE runs SET owner = ? WHERE id = ? AND owner = ? AND status = 'RUNNING'`);
  return store.write(() => take.run(store.owner.claim(), id, previous).changes === 1);
}

export function askToCancel(store: Store, id: string): void {
  store.write(() => store.sql(`UPDATE runs SET cancelling = 1 WHERE id = ? AND status = 'RUNNING'`).run(id));
}

/** How many of a session's Runs have reached a verdict. */
export function roundsOf(store: Store, root: string, sessionId: string): number {
  const query = `SELECT count(*) FROM runs WHERE session_id = ? AND root = ? AND status IN ('GREEN', 'RED')`;
  return store.sql<number>(query).pluck().get(sessionId, root) ?? 0;
}

/** Ends a Run as ERROR from wherever it stands. Only a cancel withdraws its sign-offs: otherwise they stay open. */
export function abandonRun(store: Store, id: string, errorCode: ErrorCode, error: string): void {
  store.write(() => {
    const run = readRun(store, id);
    if (run.status !== 'RUNNING') return;
    const completedAt = new Date().toISOString();
    const requests = readRequests(store, id);
    for (const request of requests) {
      if (awaitsPerson(request) && errorCode !== 'CANCELLED') continue;
      if (request.completedAt !== null || request.status === 'BLOCKED') continue;
      if (awaitsPerson(request)) withdrawFrom(store, request.executionId, request.id);
      if (request.status !== 'RUNNING') Object.assign(request, { executionId: null, source: null });
      saveRequest(
        store,
        Object.assign(request, { status: 'ERROR', errorCode, error, blockedReason: null, completedAt }),
      );
    }
    store.sql('DELETE FROM holds WHERE run_id = ?').run(id);
    saveRun(store, { ...run, ...totalsOf(run.createdAt, requests), status: 'ERROR', errorCode, error, completedAt });
  });
}

/** Ends the Runs of processes that have died. They are never started again by themselves. */
export function reapRuns(store: Store): void {
  const running = store.sql<{ id: string; owner: string }>(`SELECT id, owner FROM runs WHERE status = 'RUNNING'`).all();
  for (const { id, owner } of running) {
    if (store.owner.isAlive(owner)) continue;
    store.write(() => {
      // It may have been handed over just before its owner left.
      if (controlOf(store, id)?.owner === owner)
        abandonRun(store, id, 'OWNER_DIED', 'The process that was running this Run ended. Verify again.');
    });
  }
}
