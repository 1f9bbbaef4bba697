import { parseJson } from '#core/domain/basics/json.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Status } from '#core/domain/session/session.ts';
import type { Database } from '#core/platform/storage/database.ts';
import {
  type EntryRange,
  type SessionFilter,
  type ShownEntry,
  type StoredSession,
  unknownSession,
} from '../journal.ts';
import { type LargeText, restoreLargeTexts } from '../large-texts.ts';
import { entriesIn, type EntryRow } from '../rows.ts';
import { readBlob } from './blobs.ts';
import { matching } from './search.ts';

export function readEntries(
  db: Database,
  id: string,
  { after = 0, upTo = Infinity, clip }: EntryRange = {},
): ShownEntry[] {
  const session = db.sql<{ key: number; seq: number }>('SELECT key, seq FROM sessions WHERE id = ?').get(id);
  if (!session) throw unknownSession(id);
  const last = Math.min(upTo, session.seq);
  const rows = db
    .sql<EntryRow>('SELECT seq, at, events, large FROM entries WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq')
    .all(session.key, after, last);

  const known = new Map<number, Uint8Array>();
  const restored = ([entry, large]: [ShownEntry, LargeText[]?]): ShownEntry => {
    if (large && clip) entry.clipped = true;
    else if (large) restoreLargeTexts(entry.events, large, (hash) => readBlob(db, hash, { known }));
    return entry;
  };
  return db.snapshot(() => Array.from(entriesIn(rows, { place: db.path, id, after, last }), restored));
}

export function findSession(db: Database, id: string): StoredSession | undefined {
  const query = 'SELECT seq, folder, summary FROM sessions WHERE id = ?';
  const row = db.sql<{ seq: number; folder: string; summary: string }>(query).get(id);
  return row && { ...row, summary: parseJson(row.summary) };
}

export function listSessions(db: Database, filter: SessionFilter = {}): Summary[] {
  const { workflow, statuses, since = 0, children = false, cases = false, limit = Infinity } = filter;
  const { conditions, values } = matching(filter, { workflow: 'workflow', key: 'key' });
  const found: Summary[] = [];
  const those = (status: string): string => `SELECT summary, updated_at, key FROM sessions
    WHERE ${status} ${children ? '' : 'AND id = root'} AND (@workflow IS NULL OR workflow = @workflow)
      AND updated_at >= @since AND (@statuses IS NULL OR status IN (SELECT value FROM json_each(@statuses))) ${conditions}`;
  // Those at rest come in order from their index, so a page reads no more than it shows.
  const select = db.sql<{ summary: string }>(
    `${those("status = 'running'")} UNION ALL ${those("status != 'running'")} ORDER BY updated_at DESC, key DESC`,
  );
  for (const row of select.iterate(values, values, {
    workflow,
    since,
    statuses: JSON.stringify(statuses),
  })) {
    if (found.length >= limit) break;
    const summary: Summary = parseJson(row.summary);
    if (cases || summary.origin !== 'case') found.push(summary);
  }
  return found;
}

export function lastStartedInApp(db: Database, workflow: string): string | undefined {
  const query = `SELECT id FROM sessions
    WHERE workflow = ? AND id = root AND summary ->> 'origin' = 'app' AND summary ->> 'forkedFrom' IS NULL
      AND summary ->> 'workflowState' != ''
    ORDER BY key DESC LIMIT 1`;
  return db.sql<string>(query).pluck().get(workflow);
}

export function interruptedSessions(db: Database): string[] {
  return db
    .sql<{ id: string; owner: string | null }>("SELECT id, owner FROM sessions WHERE status = 'running' AND id = root")
    .all()
    .flatMap(({ id, owner }) => (owner !== null && db.owner.isAlive(owner) ? [] : id));
}

export function costOfTree(db: Database, root: string): number {
  return db.sql<number>('SELECT total(own_cost) FROM sessions WHERE root = ?').pluck().get(root) ?? 0;
}

export function stoppedSessions(db: Database): Summary[] {
  const query = `SELECT summary, key FROM sessions INDEXED BY sessions_stopped
      WHERE status = 'failed' AND summary ->> 'stop' IS NOT NULL
    UNION ALL SELECT summary, key FROM sessions INDEXED BY sessions_by_status
      WHERE status = 'running' AND id = root AND summary ->> 'stop' IS NOT NULL
    ORDER BY key`;
  return summaries(db, query);
}

export function timedSessions(db: Database, dueBy = Date.parse('9999-12-31T23:59:59.999Z')): Summary[] {
  const query = `SELECT summary FROM sessions INDEXED BY sessions_timed
    WHERE status = 'awaiting_input' AND summary ->> 'resumeAt' <= ? AND id = root AND summary ->> 'origin' != 'case'`;
  return summaries(db, query, new Date(dueBy).toISOString());
}

function summaries(db: Database, query: string, ...values: string[]): Summary[] {
  const stored = db.sql<string>(query).pluck().all(values);
  return stored.map(parseJson<Summary>);
}

export function countSessions(db: Database): { status: Status; count: number }[] {
  const query = 'SELECT status, count(*) AS count FROM sessions WHERE id = root GROUP BY status';
  return db.sql<{ status: Status; count: number }>(query).all();
}
