import { parseJson } from '#core/domain/basics/json.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { earlierVersions } from '#core/domain/session/progress.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Commit, RequestRecord, Search } from '../journal.ts';
import { DECISION_RECORDS, holdBlob } from './blobs.ts';
import { chainRequest } from './history.ts';
import { indexDecision, matching } from './search.ts';

export function updateRequests(db: Database, root: Summary, { decided, opened }: NonNullable<Commit['inbox']>): void {
  const { sessionId, title = root.about, updatedAt } = root;
  if (decided) {
    const record = db.sql<string>(
      'UPDATE requests SET answer = ?, answered_at = ? WHERE session = ? AND answer IS NULL RETURNING id',
    );
    const id = record.pluck().get(JSON.stringify(decided), updatedAt, sessionId) ?? '';
    indexDecision(db, id);
    chainRequest(db, id);
    for (const { hash } of [...(decided.evidence ?? []), ...earlierVersions(decided)])
      if (hash) holdBlob(db, DECISION_RECORDS, hash);
  } else db.sql('DELETE FROM requests WHERE session = ? AND answer IS NULL').run(sessionId);
  if (!opened) return;
  const open = db.sql('INSERT INTO requests (id, session, kind, title, park) VALUES (?, ?, ?, ?, ?)');
  open.run(opened.id, sessionId, opened.kind, title, JSON.stringify(opened));
}

interface Row {
  session: string;
  title: string | null;
  park: string;
  answer: string | null;
  answered_at: number | null;
}

function recordOf(row: Row): RequestRecord {
  return {
    session: row.session,
    sessionTitle: row.title ?? undefined,
    park: parseJson(row.park),
    ...(row.answer !== null && {
      answer: parseJson<RequestRecord['answer']>(row.answer),
      answeredAt: row.answered_at ?? undefined,
    }),
  };
}

export function findRequests(db: Database, ids: readonly string[]): RequestRecord[] {
  const query = 'SELECT requests.* FROM json_each(?) AS ids JOIN requests ON requests.id = ids.value ORDER BY ids.key';
  return db.sql<Row>(query).all(JSON.stringify(ids)).map(recordOf);
}

export function openRequests(db: Database): RequestRecord[] {
  // The subquery lets the index of open requests spare a scan of every decision record.
  const query =
    'SELECT * FROM requests WHERE rowid IN (SELECT rowid FROM requests WHERE answer IS NULL) ORDER BY rowid';
  return db.sql<Row>(query).all().map(recordOf);
}

export function answeredIds(db: Database, session?: string, search: Search = {}): string[] {
  const key = '(SELECT key FROM sessions WHERE sessions.id = session)';
  const { conditions, values } = matching(search, { workflow: "park ->> 'workflow'", key });
  const query = `SELECT id FROM requests WHERE answer IS NOT NULL AND (@session IS NULL OR session = @session)
    ${conditions} ORDER BY answered_at DESC, rowid DESC`;
  return db.sql<string>(query).pluck().all(values, { session });
}
