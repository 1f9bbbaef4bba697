import type { Database } from '#core/platform/storage/database.ts';
import { hashOfRequest, type Link, linkAfter, type LinkRow, linkIn, type Statement, statementOf } from '../chain.ts';
import type { RequestRow } from '../rows.ts';

/** The chain holds a hash of these, so no migration may rewrite them in an answered request. */
const STORED = 'SELECT id, session, title, park, answer, answered_at FROM requests WHERE answer IS NOT NULL';

function addLink(db: Database, statement: Statement, stored?: string): void {
  const last = db.sql<Link>('SELECT seq, hash FROM history ORDER BY seq DESC LIMIT 1').get();
  const { hash, ...content } = linkAfter(last, statement, stored);
  db.sql('INSERT INTO history VALUES (?, ?, ?, ?)').run(content.seq, content.id, JSON.stringify(content), hash);
}

function chainStored(db: Database, row: RequestRow): void {
  addLink(db, statementOf(row), hashOfRequest(row));
}

export function chainRequest(db: Database, id: string): void {
  const row = db.sql<RequestRow>(`${STORED} AND id = ?`).get(id);
  if (row) chainStored(db, row);
}

/** A migration. */
export function chainExisting(db: Database): void {
  db.exec(`CREATE TABLE history (
    seq INTEGER PRIMARY KEY, request TEXT NOT NULL UNIQUE, link TEXT NOT NULL, hash TEXT NOT NULL
  ) STRICT`);
  for (const row of db.sql<RequestRow>(`${STORED} ORDER BY answered_at, rowid`).all()) chainStored(db, row);
}

export function addToHistory(db: Database, statements: readonly Statement[]): void {
  const isNew = ({ id }: Statement): boolean => !db.sql('SELECT 1 FROM history WHERE request = ?').get(id);
  if (statements.some(isNew))
    db.write(() => statements.filter(isNew).forEach((each) => addLink(db, each)), { sync: true });
}

export function readHistory(db: Database): Link[] {
  const rows = db.sql<LinkRow>('SELECT seq, link, hash FROM history ORDER BY seq').all();
  return rows.map((row) => linkIn(row, db.path));
}

export function auditHistory(db: Database): { links: Link[]; stored: Record<string, string> } {
  return db.snapshot(() => {
    const rows = db.sql<RequestRow>(STORED).iterate();
    const stored = Object.fromEntries(Array.from(rows, (row) => [row.id, hashOfRequest(row)]));
    return { links: readHistory(db), stored };
  });
}
