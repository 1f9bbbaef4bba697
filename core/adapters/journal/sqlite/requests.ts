import type { Summary } from '#core/domain/session/outcome.ts';
import type { Park } from '#core/domain/session/parks.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Commit, RequestRecord, Search } from '../journal.ts';
import { evidenceOf, recordOf, type RequestRow } from '../rows.ts';
import { DECISION_RECORDS, holdBlob } from './blobs.ts';
import { chainRequest } from './history.ts';
import { indexDecision, matching } from './search.ts';

const OPEN_BESIDE = 'session = ? AND answer IS NULL AND id NOT IN (SELECT value FROM json_each(?))';

export function updateRequests(
  db: Database,
  root: Summary,
  { decided, opened, others = [] }: NonNullable<Commit['inbox']>,
): void {
  const { sessionId, title = root.about, updatedAt } = root;
  if (decided) {
    const record = db.sql<string>(`UPDATE requests SET answer = ?, answered_at = ? WHERE ${OPEN_BESIDE} RETURNING id`);
    const id = record.pluck().get(JSON.stringify(decided), updatedAt, sessionId, idsOf(others)) ?? '';
    indexDecision(db, id);
    chainRequest(db, id);
    for (const hash of evidenceOf(decided)) holdBlob(db, DECISION_RECORDS, hash);
  }
  const open = opened ? [opened, ...others] : others;
  db.sql(`DELETE FROM requests WHERE ${OPEN_BESIDE}`).run(sessionId, idsOf(open));
  // One that was open already keeps its place in the inbox.
  const upsert = db.sql(`INSERT INTO requests (id, session, kind, title, park) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET title = excluded.title, park = excluded.park WHERE answer IS NULL`);
  for (const park of open) upsert.run(park.id, sessionId, park.kind, title, JSON.stringify(park));
}

function idsOf(parks: readonly Park[]): string {
  return JSON.stringify(parks.map(({ id }) => id));
}

export function findRequests(db: Database, ids: readonly string[]): RequestRecord[] {
  const query = 'SELECT requests.* FROM json_each(?) AS ids JOIN requests ON requests.id = ids.value ORDER BY ids.key';
  return db.sql<RequestRow>(query).all(JSON.stringify(ids)).map(recordOf);
}

export function openRequests(db: Database): RequestRecord[] {
  // The subquery lets the index of open requests spare a scan of every decision record.
  const query =
    'SELECT * FROM requests WHERE rowid IN (SELECT rowid FROM requests WHERE answer IS NULL) ORDER BY rowid';
  return db.sql<RequestRow>(query).all().map(recordOf);
}

export function answeredIds(db: Database, session?: string, search: Search = {}): string[] {
  const key = '(SELECT key FROM sessions WHERE sessions.id = session)';
  const { conditions, values } = matching(search, { workflow: "park ->> 'workflow'", key });
  const query = `SELECT id FROM requests WHERE answer IS NOT NULL AND (@session IS NULL OR session = @session)
    ${conditions} ORDER BY answered_at DESC, rowid DESC`;
  return db.sql<string>(query).pluck().all(values, { session });
}
