import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Eval } from '../declarations/model.ts';
import type { EvalOutcome } from '../execution/outcome.ts';
import type { Connection } from './connection.ts';
import { type Execution, type ExecutionInputs, type ExecutionStart, recordExecution } from './executions.ts';

/** Why a workflow session asks for a sign-off. */
export interface SessionNote {
  sessionId: string;
  /** The mount files that the session changed. */
  changedFiles: string[];
}

export interface Asker {
  requestId: string;
  runId: string;
  deferred: boolean;
  note?: SessionNote;
}

/** A Human execution that has yet to be settled. It belongs to no process, so it outlives the Runs that ask for it. */
export interface OpenSignOff {
  start: ExecutionStart;
  inputs: ExecutionInputs;
  scopeHash: string;
  target: string;
  title: string;
  payload: Eval['payload'];
  passSchema?: JsonObject;
  failSchema?: JsonObject;
  /** The original request, then its followers. */
  askers: Asker[];
  claim?: { reviewer: string; claimedAt: string };
}

/** Oldest first. */
export function openSignOffs(connection: Connection, root: string): OpenSignOff[] {
  return connection.all('SELECT json FROM sign_offs WHERE root = ? ORDER BY rowid', root);
}

export function signOffsUnder(connection: Connection, key: string | null): OpenSignOff[] {
  return connection.all('SELECT json FROM sign_offs WHERE key = ? ORDER BY rowid', key);
}

export function findSignOff(connection: Connection, id: string | null): OpenSignOff | undefined {
  return connection.first('SELECT json FROM sign_offs WHERE id = ?', id);
}

export function saveSignOff(connection: Connection, signOff: OpenSignOff): void {
  const { id, repoPath, key } = signOff.start;
  connection
    .sql('INSERT INTO sign_offs VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json')
    .run(id, repoPath, key, JSON.stringify(signOff));
}

export function closeSignOff(connection: Connection, { start, inputs }: OpenSignOff, outcome: EvalOutcome): Execution {
  connection.sql('DELETE FROM sign_offs WHERE id = ?').run(start.id);
  return recordExecution(connection, start, outcome, inputs);
}

/** One verdict answers every sign-off that asks the same. */
export function settleUnder(connection: Connection, key: string | null, outcome: EvalOutcome): void {
  for (const signOff of signOffsUnder(connection, key)) closeSignOff(connection, signOff, outcome);
}

/** Takes a request off a sign-off, which goes away with its last asker. */
export function withdrawFrom(connection: Connection, id: string | null, requestId: string): void {
  const signOff = findSignOff(connection, id);
  if (!signOff) return;
  const askers = signOff.askers.filter((asker) => asker.requestId !== requestId);
  if (askers.length > 0) saveSignOff(connection, { ...signOff, askers });
  else connection.sql('DELETE FROM sign_offs WHERE id = ?').run(id);
}
