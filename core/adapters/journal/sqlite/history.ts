import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { decisionOf, headingOfRequest } from '#core/domain/session/decided.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { type Link, linkAfter, type Statement } from '../chain.ts';

type Stored = [id: string, session: string, title: string | null, park: string, answer: string, answeredAt: number];

/** The chain holds a hash of these, so no migration may rewrite them in an answered request. */
const STORED = 'SELECT id, session, title, park, answer, answered_at FROM requests WHERE answer IS NOT NULL';

function addLink(db: Database, statement: Statement, stored?: string): void {
  const last = db.sql<Link>('SELECT seq, hash FROM history ORDER BY seq DESC LIMIT 1').get();
  const { hash, ...content } = linkAfter(last, statement, stored);
  db.sql('INSERT INTO history VALUES (?, ?, ?, ?)').run(content.seq, content.id, JSON.stringify(content), hash);
}

function chainStored(db: Database, row: Stored): void {
  const [, session, title, asked, answer, answeredAt] = row;
  const park = parseJson<Parameters<typeof decisionOf>[0]>(asked);
  const statement = {
    ...headingOfRequest(park, session, title ?? undefined),
    ...decisionOf(park, parseJson(answer), answeredAt),
  };
  addLink(db, statement, sha256(JSON.stringify(row)));
}

export function chainRequest(db: Database, id: string): void {
  const row = db.sql<Stored>(`${STORED} AND id = ?`).raw().get(id);
  if (row) chainStored(db, row);
}

/** A migration. */
export function chainExisting(db: Database): void {
  db.exec(`CREATE TABLE history (
    seq INTEGER PRIMARY KEY, request TEXT NOT NULL UNIQUE, link TEXT NOT NULL, hash TEXT NOT NULL
  ) STRICT`);
  for (const row of db.sql<Stored>(`${STORED} ORDER BY answered_at, rowid`).raw().all()) chainStored(db, row);
}

export function addToHistory(db: Database, statements: readonly Statement[]): void {
  const isNew = ({ id }: Statement): boolean => !db.sql('SELECT 1 FROM history WHERE request = ?').get(id);
  if (statements.some(isNew))
    db.write(() => statements.filter(isNew).forEach((each) => addLink(db, each)), { sync: true });
}

export function readHistory(db: Database): Link[] {
  const rows = db
    .sql<{ seq: number; link: string; hash: string }>('SELECT seq, link, hash FROM history ORDER BY seq')
    .all();
  return rows.map(({ seq, link, hash }) => {
    try {
      return { ...parseJson<Link>(link), hash };
    } catch {
      throw new SignalboxError('storage', `${db.path} is damaged: record ${seq} of the history cannot be read.`);
    }
  });
}

export function auditHistory(db: Database): { links: Link[]; stored: Record<string, string> } {
  return db.snapshot(() => {
    const rows = db.sql<Stored>(STORED).raw().iterate();
    const stored = Object.fromEntries(Array.from(rows, (row) => [row[0], sha256(JSON.stringify(row))]));
    return { links: readHistory(db), stored };
  });
}
