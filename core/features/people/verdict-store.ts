import { join } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { Database } from '#core/platform/storage/database.ts';
import { fitsTheStore, type SharedRecord } from '#core/verify/remote/record.ts';
import type { Core } from '#core/workspace/core.ts';

const LIMITS = { records: 100_000, bytes: 4 * 1024 ** 3 };
const CLOCK_SKEW_MS = 10 * 60_000;

const MIGRATIONS = [
  `CREATE TABLE entries (
     id INTEGER PRIMARY KEY, key TEXT NOT NULL, execution TEXT NOT NULL, completed_at INTEGER NOT NULL,
     publisher TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (key, execution)
   ) STRICT;
   -- Apart from the records, so that noting a use rewrites none of them.
   CREATE TABLE keys (
     key TEXT PRIMARY KEY, used_at INTEGER NOT NULL, records INTEGER NOT NULL, bytes INTEGER NOT NULL
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX keys_by_use ON keys (used_at);
   CREATE TABLE totals (records INTEGER NOT NULL, bytes INTEGER NOT NULL) STRICT;
   INSERT INTO totals VALUES (0, 0);`,
];

/** The verdicts that a team has published to this server. */
const storeOf = service(({ home }: Core) => new Database(join(home, 'team-store.sqlite'), MIGRATIONS));

/** Says whether the record is new. */
export function addEntry(core: Core, record: SharedRecord, publisher: string, limits: typeof LIMITS = LIMITS): boolean {
  const { key, executionId } = record;
  const [now, completedAt] = [Date.now(), Date.parse(record.completedAt)];
  if (!fitsTheStore(record, JSON.stringify(record)))
    throw new SignalboxError('too-large', 'A summary has at most 256 KiB, and a full record 16 MiB.');
  // The latest verdict wins, so one from the future could never be overruled.
  if (completedAt > now + CLOCK_SKEW_MS)
    throw new SignalboxError('invalid-request', 'The record was completed in the future. Check both clocks.');
  const json = JSON.stringify({ ...record, publisher, publishedAt: new Date(now).toISOString() });
  const db = storeOf(core);
  return db.write(() => {
    const insert = db.sql('INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING');
    if (insert.run(key, executionId, completedAt, publisher, json).changes === 0) return false;
    recount(db, key);
    const isOver = db.sql('SELECT 1 FROM totals WHERE records > @records OR bytes > @bytes');
    while (isOver.get(limits)) {
      // A key goes whole, or a verdict that was overruled would hold again.
      const oldest = db.sql<string>('SELECT key FROM keys ORDER BY used_at LIMIT 1').pluck().get()!;
      db.sql('DELETE FROM entries WHERE key = ?').run(oldest);
      recount(db, oldest);
    }
    return true;
  });
}

function recount(db: Database, key: string): void {
  const addToTotals = db.sql(
    'UPDATE totals SET records = totals.records + @sign * keys.records, bytes = totals.bytes + @sign * keys.bytes FROM keys WHERE key = @key',
  );
  addToTotals.run({ key, sign: -1 });
  db.sql('DELETE FROM keys WHERE key = ?').run(key);
  db.sql(
    'INSERT INTO keys SELECT key, ?, count(*), sum(octet_length(json)) FROM entries WHERE key = ? GROUP BY key',
  ).run(Date.now(), key);
  addToTotals.run({ key, sign: 1 });
}

/** The JSON of the record that completed last under each key, read one at a time since each may be large. */
export function* latestEntries(core: Core, keys: readonly string[]): Generator<string> {
  const db = storeOf(core);
  db.write(() =>
    db
      .sql('UPDATE keys SET used_at = ? WHERE key IN (SELECT value FROM json_each(?))')
      .run(Date.now(), JSON.stringify(keys)),
  );
  const latest = db.sql<string>(
    'SELECT json FROM entries WHERE id = (SELECT id FROM entries WHERE key = ? ORDER BY completed_at DESC, id DESC)',
  );
  for (const key of new Set(keys)) {
    const json = latest.pluck().get(key);
    if (json) yield json;
  }
}

/** Removes what a token has published, and says how much that was. */
export function purgeEntries(core: Core, publisher: string): number {
  const db = storeOf(core);
  return db.write(
    () => {
      const keys = db.sql<string>('DELETE FROM entries WHERE publisher = ? RETURNING key').pluck().all(publisher);
      for (const key of new Set(keys)) recount(db, key);
      return keys.length;
    },
    { sync: true },
  );
}
