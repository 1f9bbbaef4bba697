import { codeOf } from '#core/domain/basics/errors.ts';
import { aboutOf } from '#core/domain/session/about.ts';
import type { Entry } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { namesOfSession } from '../search.ts';
import { indexDecision, indexSpeech } from './search.ts';
import { readEntries } from './sessions.ts';

/** A migration: names the sessions that have no title, and makes all that the journal holds findable. */
export function indexExisting(db: Database): void {
  const sessions = db.sql<{ key: number; id: string; summary: string }>('SELECT key, id, summary FROM sessions').all();
  for (const { key, id, summary: stored } of sessions) {
    const entries = readableEntries(db, id);
    const summary: Summary = { ...JSON.parse(stored), about: aboutOf(entries[0]?.events ?? []) };
    const update = db.sql('UPDATE sessions SET summary = ?, names = ? WHERE key = ?');
    update.run(JSON.stringify(summary), namesOfSession(summary), key);
    indexSpeech(db, key, entries);
  }
  db.exec(`UPDATE requests SET title = (SELECT summary ->> 'about' FROM sessions WHERE sessions.id = session)
    WHERE title IS NULL`);
  for (const id of db.sql<string>('SELECT id FROM requests WHERE answer IS NOT NULL').pluck().all())
    indexDecision(db, id);
}

/** One damaged session must not keep the journal from opening. It says what is wrong when it is read. */
export function readableEntries(db: Database, id: string): Entry[] {
  try {
    return readEntries(db, id);
  } catch (error) {
    if (codeOf(error) === 'storage') return [];
    throw error;
  }
}
