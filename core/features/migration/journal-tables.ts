import { restoreLargeTexts } from '#core/adapters/journal/large-texts.ts';
import { columnsOfEntry, columnsOfSession } from '#core/adapters/journal/postgres/append.ts';
import { type EntryRow, parseEvents } from '#core/adapters/journal/rows.ts';
import { readBlob } from '#core/adapters/journal/sqlite/blobs.ts';
import { indexTokens } from '#core/adapters/journal/sqlite/search.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Park } from '#core/domain/session/parks.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { addInSqlite, fetched, fillInPostgres, type Row, rowsIn } from './tables.ts';

// Rows go as they are stored: sealed, compressed, and with the very characters that the chain has hashed.

interface Table {
  /** Its rows for PostgreSQL, or the query for them. */
  out: string | ((db: Database) => Iterable<Row>);
  /** The query for its rows for SQLite. */
  back: string;
  add?(db: Database, row: Row): void;
}

const same = (query: string): Table => ({ out: query, back: query });

const TABLES: Record<string, Table> = {
  sessions: {
    out: (db) =>
      rowsIn(db, 'SELECT key, root, folder, seq, epoch, coalesce(own_cost, 0) AS own_cost, summary FROM sessions').map(
        (row) => {
          const summary = parseJson<Summary>(row.summary as string);
          const restedAt = summary.status === 'running' ? null : summary.updatedAt;
          return { ...row, ...columnsOfSession(summary), is_root: summary.sessionId === row.root, rested_at: restedAt };
        },
      ),
    back: 'SELECT key, id, root, folder, workflow, status, seq, epoch, updated_at, own_cost, summary, names FROM sessions ORDER BY key',
  },
  entries: {
    out: entriesIn,
    back: 'SELECT session, seq, at, events, large, said FROM entries ORDER BY session, seq',
    add(db, { said, ...row }) {
      addInSqlite(db, 'entries', row);
      if (said) indexTokens(db, row.session as number, row.seq as number, said as string);
    },
  },
  blobs: {
    out: 'SELECT id, hash, content FROM blobs',
    back: 'SELECT id, hash, content FROM blobs WHERE hash IN (SELECT blob FROM holdings)',
  },
  holdings: {
    out: 'SELECT session, hash AS blob FROM holdings JOIN blobs ON id = blob',
    back: 'SELECT session, id AS blob FROM holdings JOIN blobs ON hash = blob',
  },
  chunks: {
    out: 'SELECT id, hash, bytes, content FROM chunks',
    back: `SELECT id, hash, uses, bytes, content FROM chunks JOIN (
      SELECT id, count(*) AS uses FROM held_segments, unnest(chunks) AS id GROUP BY id) AS listed USING (id)`,
  },
  segments: {
    out: (db) =>
      rowsIn(db, 'SELECT * FROM segments').map((row) => ({ ...row, chunks: JSON.parse(row.chunks as string) })),
    back: 'SELECT blob, start, bytes, to_json(chunks)::text AS chunks FROM held_segments',
  },
  requests: {
    out: (db) =>
      rowsIn(db, 'SELECT rowid AS place, id, session, title, park, answer, answered_at, names FROM requests').map(
        (row) => ({
          ...row,
          title: row.title === null ? null : JSON.stringify(row.title),
          workflow: parseJson<Park>(row.park as string).workflow ?? '',
        }),
      ),
    back: 'SELECT place AS rowid, id, session, title, park, answer, answered_at, names FROM requests',
    add: (db, row) => addInSqlite(db, 'requests', { ...row, kind: parseJson<Park>(row.park as string).kind }),
  },
  history: same('SELECT * FROM history'),
  tallies: same('SELECT * FROM tallies'),
  ledger: same(`SELECT day, workflow, sum(sessions) AS sessions, sum(cost) AS cost, sum(unpriced) AS unpriced
    FROM ledger GROUP BY day, workflow`),
};

export const JOURNAL_TABLES: string[] = Object.keys(TABLES);

/** A page at a time, since long texts are read in between. One that is damaged goes as it is. */
function* entriesIn(db: Database): Generator<Row> {
  const select = db.sql<EntryRow & { rowid: number }>(
    'SELECT rowid, * FROM entries WHERE rowid > ? ORDER BY rowid LIMIT 100',
  );
  for (let page = select.all(0); page.length > 0; page = select.all(page.at(-1)!.rowid)) {
    for (const { rowid: _rowid, ...row } of page) {
      const events = parseEvents(row.events) ?? [];
      if (row.large && columnsOfEntry(events).said)
        restoreLargeTexts(events, JSON.parse(row.large), (hash) => readBlob(db, hash));
      yield { ...row, ...columnsOfEntry(events) };
    }
  }
}

export async function journalToPostgres(db: Database, tx: Statements): Promise<void> {
  for (const [name, { out }] of Object.entries(TABLES))
    await fillInPostgres(tx, name, typeof out === 'string' ? rowsIn(db, out) : out(db));
  await tx.run(`INSERT INTO counts (status, roots) SELECT status, count(*) FROM sessions WHERE is_root GROUP BY status;
    INSERT INTO loose (blob) SELECT hash FROM blobs WHERE NOT EXISTS (SELECT FROM holdings WHERE blob = hash)`);
}

export async function journalToSqlite(tx: Statements, db: Database): Promise<void> {
  const held = `WITH held_segments AS (
    SELECT * FROM segments WHERE blob IN (SELECT id FROM blobs JOIN holdings ON holdings.blob = hash))`;
  for (const [name, table] of Object.entries(TABLES)) {
    for await (const row of fetched(tx, `${held} ${table.back}`)) {
      if (table.add) table.add(db, row);
      else addInSqlite(db, name, row);
    }
  }
}
