import type { JsonObject } from '#core/domain/basics/json.ts';
import { maskedBytes, maskedValue } from '#core/platform/masks.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { storeOf } from './store.ts';

/** The table of `signalbox.toml` that holds each kind of binding. */
export const TABLES = { schedule: 'schedules', watch: 'watches', webhook: 'webhooks' } as const;

export type FiringKind = keyof typeof TABLES | 'timer';

/** How long a firing is remembered, and with it a webhook's idempotency key. */
const KEPT_MS = 30 * 24 * 3_600_000;
/** More than a process that is awake can account for. */
const LATE_AFTER_MS = 5000;

/** What a firing asks of the runtime. A timer asks only to wake the session that it names. */
export interface FiringRequest {
  workflow: string;
  trigger: string;
  message: string;
  variables: JsonObject;
  /** The file that goes with it. Its content is stored beside the request. */
  file?: { variable: string; name: string };
}

export interface Firing {
  id: string;
  kind: FiringKind;
  /** The binding's name or, for a timer, the session's id. */
  name: string;
  /** The file that arrived. */
  detail?: string;
  dueAt: number;
  late: boolean;
  session: string;
  state: 'waiting' | 'started' | 'failed';
  error?: string;
}

interface NewFiring extends Omit<Firing, 'state' | 'late'> {
  late?: boolean;
  request?: FiringRequest;
  content?: Uint8Array;
  digest?: string;
}

/** The id of a firing, and of the session that it starts. It is the same in every process and after every crash. */
export function firingId(kind: FiringKind, name: string, ...occasion: (string | number)[]): string {
  const label = name
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 40);
  return `${kind}-${label}-${sha256(JSON.stringify([name, ...occasion])).slice(0, 16)}`;
}

/** Whether something that fell due at `dueAt` was missed: by a process that started after it, or that slept. */
export function isLate(dueAt: number, now: number, runningSince: number): boolean {
  return dueAt < runningSince || now - dueAt > LATE_AFTER_MS;
}

/** Stores a firing, with secrets sealed, unless its id is known. One with an `error` is only a record. */
export function addFiring(workspace: Workspace, db: Database, firing: NewFiring): void {
  const { seal } = secretsOf(workspace).masks;
  const { id, kind, name, detail, dueAt, late, digest, session, error, request, content } = firing;
  db.sql(
    `INSERT OR IGNORE INTO firings (id, kind, name, detail, due_at, late, digest, session, state, error, request, content)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
  ).run(
    id,
    kind,
    name,
    detail,
    dueAt,
    late ? 1 : 0,
    digest,
    session,
    error ? 'failed' : 'waiting',
    error,
    request && JSON.stringify(maskedValue(request, seal)),
    content && maskedBytes(content, seal),
  );
}

export function countWaiting(db: Database, kind: FiringKind, name: string): number {
  return db
    .sql("SELECT count(*) FROM firings INDEXED BY firings_waiting WHERE state = 'waiting' AND kind = ? AND name = ?")
    .pluck()
    .get(kind, name) as number;
}

/** The latest firings of one binding or, with no name, of a kind. Newest first. */
export function recentFirings(
  workspace: Workspace,
  kind: FiringKind,
  name: string | undefined,
  limit: number,
): Firing[] {
  const rows = storeOf(workspace).read((db) =>
    db
      .sql<Record<keyof Firing, unknown>>(
        `SELECT id, kind, name, detail, due_at AS dueAt, late, session, state, error FROM firings
         WHERE kind = @kind ${name === undefined ? '' : 'AND name = @name'} ORDER BY due_at DESC LIMIT @limit`,
      )
      .all({ kind, name, limit }),
  );
  return rows.map((row) => ({ ...withoutNulls(row), late: row.late === 1 }) as Firing);
}

function withoutNulls(row: object): object {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
}

/** Forgets old firings, but for the last of each binding, which a yearly schedule still shows. */
export function pruneFirings(workspace: Workspace, now: number): void {
  storeOf(workspace).read((db) =>
    db
      .sql(
        `DELETE FROM firings AS old WHERE state != 'waiting' AND due_at < ? AND (kind = 'timer' OR
           EXISTS (SELECT 1 FROM firings WHERE kind = old.kind AND name = old.name AND due_at > old.due_at))`,
      )
      .run(now - KEPT_MS),
  );
}
