import { parseJson } from '#core/domain/basics/json.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Status } from '#core/domain/session/session.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import {
  type EntryRange,
  type SessionFilter,
  type ShownEntry,
  type StoredSession,
  unknownSession,
} from '../journal.ts';
import { restoreLargeTexts } from '../large-texts.ts';
import { entriesIn, type EntryRow } from '../rows.ts';
import { readBlobs } from './blobs.ts';
import { matching } from './search.ts';
import { plain, Values } from './values.ts';

const MAX_SEQ = 2 ** 31 - 1;

export async function readEntries(
  db: Postgres,
  id: string,
  { after = 0, upTo = Infinity, clip }: EntryRange = {},
): Promise<ShownEntry[]> {
  // One statement, so that the session and its entries are of one moment.
  const rows = await db.all<EntryRow & { head: number }>(
    `SELECT sessions.seq AS head, entries.seq, at, events, large
     FROM sessions LEFT JOIN entries ON session = key AND entries.seq > $2 AND entries.seq <= $3
     WHERE id = $1 ORDER BY entries.seq`,
    [plain(id), Math.min(after, MAX_SEQ), Math.min(upTo, MAX_SEQ)],
  );
  if (!rows[0]) throw unknownSession(id);
  const read = [...entriesIn(rows, { place: db.place, id, after, last: Math.min(upTo, rows[0].head) })];
  const hashes = new Set(clip ? [] : read.flatMap(([, large = []]) => large.map(([, hash]) => hash)));
  const texts = hashes.size > 0 ? await readBlobs(db, [...hashes]) : undefined;
  return read.map(([entry, large]) => {
    if (large && texts) restoreLargeTexts(entry.events, large, (hash) => texts.get(hash)!);
    else if (large) entry.clipped = true;
    return entry;
  });
}

export async function findSession(db: Statements, id: string): Promise<StoredSession | undefined> {
  const query = 'SELECT seq, folder, summary FROM sessions WHERE id = $1';
  const row = await db.first<{ seq: number; folder: string; summary: string }>(query, [plain(id)]);
  return row && { ...row, summary: parseJson(row.summary) };
}

async function summaries(db: Statements, query: string, values?: unknown[]): Promise<Summary[]> {
  return (await db.all<{ summary: string }>(query, values)).map(({ summary }) => parseJson(summary));
}

export async function idsFrom(db: Statements, query: string, values?: unknown[]): Promise<string[]> {
  return (await db.all<{ id: string }>(query, values)).map(({ id }) => id);
}

export async function listSessions(db: Statements, filter: SessionFilter = {}): Promise<Summary[]> {
  const { workflow, statuses, since = 0, children, cases, limit = Infinity } = filter;
  const values = new Values();
  const { add } = values;
  const conditions = [
    workflow !== undefined && `workflow = ${add(workflow)}`,
    !children && 'is_root',
    !cases && 'NOT is_case',
    ...matching(filter, 'key', values),
  ];
  const select = `SELECT summary, updated_at, key FROM sessions WHERE ${conditions.filter(Boolean).join(' AND ') || 'true'}`;
  const [from, most] = [add(Math.ceil(since)), add(Number.isFinite(limit) ? limit : null)];
  const rested = (condition: string): string =>
    `(${select} AND ${condition} AND rested_at >= ${from} ORDER BY rested_at DESC, key DESC LIMIT ${most})`;
  const running = `(${select} AND status = 'running' AND updated_at >= ${from})`;
  // One part for each status, each of which an index gives in order. A prepared plan sees only what is said outright.
  const partOf = (status: Status): string => {
    if (status === 'running') return running;
    return rested(
      status === 'completed' ? "status = 'completed'" : `status = ${add(status)} AND status <> 'completed'`,
    );
  };
  const parts = statuses ? [...new Set(statuses)].map(partOf) : [running, rested('true')];
  if (parts.length === 0) return [];
  const query = `SELECT summary FROM (${parts.join(' UNION ALL ')}) AS found ORDER BY updated_at DESC, key DESC LIMIT ${most}`;
  return summaries(db, query, values.list);
}

export async function lastStartedInApp(db: Statements, workflow: string): Promise<string | undefined> {
  const query = 'SELECT id FROM sessions WHERE is_by_hand AND workflow = $1 ORDER BY key DESC LIMIT 1';
  return (await idsFrom(db, query, [plain(workflow)]))[0];
}

export function interruptedSessions(db: Postgres): Promise<string[]> {
  const query = `WITH running AS MATERIALIZED (SELECT key, id, owner FROM sessions WHERE status = 'running' AND is_root)
    SELECT id FROM running WHERE owner IS DISTINCT FROM $1 AND NOT is_alive(owner) ORDER BY key`;
  return idsFrom(db, query, [db.claim()]);
}

export function stoppedSessions(db: Statements): Promise<Summary[]> {
  return summaries(db, 'SELECT summary FROM sessions WHERE is_stopped ORDER BY key');
}

/** It needs no index: the queue wakes these, and only people ask for the list. */
export async function timedSessions(db: Statements, dueBy = Infinity): Promise<Summary[]> {
  const waiting = await listSessions(db, { statuses: ['awaiting_input'] });
  return waiting.filter(({ resumeAt }) => resumeAt && Date.parse(resumeAt) <= dueBy);
}

export async function costOfTree(db: Statements, root: string): Promise<number> {
  const query = 'SELECT sum(own_cost) AS cost FROM sessions WHERE id = $1 OR (root = $1 AND NOT is_root)';
  return (await db.first<{ cost: number | null }>(query, [plain(root)]))?.cost ?? 0;
}
