import type { Entry } from '#core/domain/session/events.ts';
import { type Answer, type Park, STATUS_OF_PARK } from '#core/domain/session/parks.ts';
import { type Session, titleOf } from '#core/domain/session/session.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { DECISION_RECORDS, holdBlob } from './blobs.ts';
import { type Connection, journalFileOf } from './connection.ts';

/** Something that a session waits for, or a decision that was made. */
export interface RequestRecord {
  /** The root session, on whose id it is answered. */
  session: string;
  sessionTitle?: string;
  park: Park;
  answer?: Answer;
  answeredAt?: number;
}

/** Keeps the inbox's table in step with a root session whose park has just changed. */
export function updateRequests(connection: Connection, session: Session, entry: Entry, left?: Park): void {
  if (session.parent || session.origin === 'case') return;
  const answer = entry.events.find((event) => event.type === 'park.answered')?.answer;
  if (left && answer && STATUS_OF_PARK[left.kind] === 'awaiting_decision') {
    connection
      .sql('UPDATE requests SET answer = ?, answered_at = ? WHERE id = ? AND session = ?')
      .run(JSON.stringify(answer), entry.at, left.id, session.id);
    for (const { hash } of answer.evidence ?? []) if (hash) holdBlob(connection, DECISION_RECORDS, hash);
  } else if (left) {
    connection.sql('DELETE FROM requests WHERE session = ? AND answer IS NULL').run(session.id);
  }
  const { park } = session;
  if (!park || session.status === 'paused') return;
  connection
    .sql('INSERT INTO requests (id, session, kind, title, park) VALUES (?, ?, ?, ?, ?)')
    .run(park.id, session.id, park.kind, titleOf(session), JSON.stringify(park));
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
    park: JSON.parse(row.park),
    ...(row.answer !== null && { answer: JSON.parse(row.answer), answeredAt: row.answered_at ?? undefined }),
  };
}

function select(workspace: Workspace, clause: string, ...parameters: unknown[]): RequestRecord[] {
  return journalFileOf(workspace)
    .read((connection) => connection.sql<Row>(`SELECT * FROM requests WHERE ${clause}`).all(...parameters))
    .map(recordOf);
}

export function findRequest(workspace: Workspace, id: string): RequestRecord | undefined {
  return select(workspace, 'id = ?', id)[0];
}

/** Oldest first. */
export function openRequests(workspace: Workspace): RequestRecord[] {
  // The subquery lets the index of open requests spare a scan of every decision record.
  return select(workspace, 'rowid IN (SELECT rowid FROM requests WHERE answer IS NULL) ORDER BY rowid');
}

/** The decision records, newest first: all of them, or one session's. They stay when their session is deleted. */
export function answeredRequests(workspace: Workspace, session?: string): RequestRecord[] {
  const clause = 'answer IS NOT NULL AND (? IS NULL OR session = ?) ORDER BY answered_at DESC, rowid DESC';
  return select(workspace, clause, session, session);
}

/** The ids of the decision records, newest first, for a reader that may not need them all. */
export function answeredRequestIds(workspace: Workspace): string[] {
  return journalFileOf(workspace).read(({ sql }) =>
    sql<string>('SELECT id FROM requests WHERE answer IS NOT NULL ORDER BY answered_at DESC, rowid DESC').pluck().all(),
  );
}
