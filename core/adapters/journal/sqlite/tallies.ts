import { fold } from '#core/domain/session/fold.ts';
import { type Summary, summaryOf } from '#core/domain/session/outcome.ts';
import type { Status } from '#core/domain/session/session.ts';
import type { Period, TalliedSession } from '#core/domain/session/statistics.ts';
import { talliesOf, type PackedTally } from '#core/domain/session/tally.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { readableEntries } from './index-existing.ts';

export function storeTallies(db: Database, key: number, summary: Summary, tallies: PackedTally[]): void {
  const { sessionId, workflow, createdAt, specHash = '', status } = summary;
  const replace = db.sql('REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)');
  replace.run(key, sessionId, workflow, createdAt, specHash, status, JSON.stringify(tallies));
}

export function* talliedSessions(db: Database, period: Period): Generator<TalliedSession> {
  const { workflow, since = 0, until = Number.MAX_SAFE_INTEGER, version = '' } = period;
  const select = db.sql<[string, number, string, Status, string]>(
    `SELECT id, started_at, version, status, states FROM tallies
     WHERE workflow = ? AND started_at >= ? AND started_at < ? AND instr(version, ?) = 1 ORDER BY started_at`,
  );
  for (const [id, startedAt, hash, status, states] of select.raw().iterate(workflow, since, until, version))
    yield { id, startedAt, version: hash, status, tallies: JSON.parse(states) };
}

/** A migration: counts what the sessions in the journal have done. */
export function tallyExisting(db: Database): void {
  db.exec(`
    -- What each session did in each state, as of when it last stopped. It follows from the entries.
    CREATE TABLE tallies (
      session    INTEGER PRIMARY KEY,
      id         TEXT NOT NULL,
      workflow   TEXT NOT NULL,
      started_at INTEGER NOT NULL,
      version    TEXT NOT NULL,
      status     TEXT NOT NULL,
      states     TEXT NOT NULL
    ) STRICT;
    CREATE INDEX tallies_by_start ON tallies (workflow, started_at);`);
  for (const { key, id } of db.sql<{ key: number; id: string }>('SELECT key, id FROM sessions').all()) {
    const session = fold(id, readableEntries(db, id));
    const tallies = talliesOf(session);
    if (tallies) storeTallies(db, key, summaryOf(session), tallies);
  }
}
