import type { Database } from '#core/platform/storage/database.ts';
import type { Deletion, JournalSize } from '../journal.ts';
import { unneeded } from '../rows.ts';
import { forgetSpeech } from './search.ts';

/** Two megabytes: a few milliseconds under the write lock. */
const STEP_PAGES = 512;
/** A rewrite holds the write lock throughout, for a time in proportion to what the journal holds. */
const MAX_REWRITTEN_BYTES = 64_000_000;

/** The root sessions that may go. A case's session waits for no one, so it may go while parked. */
const DELETABLE = `id = root AND (status IN ('completed', 'rejected', 'failed')
  OR (status != 'running' AND summary ->> 'origin' = 'case'))`;

/** Newest first, so that a fork goes before the session that it needs. Forks older than `forksSince` are not asked. */
export function deletable(
  db: Database,
  { ids, before = Number.MAX_SAFE_INTEGER, workflow }: Deletion,
  forksSince = 0,
): string[] {
  const chosen = db
    .sql<string>(
      `SELECT id FROM sessions WHERE ${ids ? 'id IN (SELECT value FROM json_each(@ids)) AND' : ''} ${DELETABLE}
         AND updated_at < @before AND (@workflow IS NULL OR workflow = @workflow) ORDER BY key DESC`,
    )
    .pluck()
    .all({ ids: JSON.stringify(ids), before, workflow });
  return chosen.length === 0 ? [] : unneeded(chosen, childrenOfForks(db, forksSince));
}

/** A fork has no copy of the sub-workflows that ran before it: they stay those of the session that ran them. */
function childrenOfForks(db: Database, since: number): { fork: string; child: string }[] {
  return db
    .sql<{ fork: string; child: string }>(
      `SELECT fork.id AS fork, child.id AS child
     FROM sessions AS fork CROSS JOIN entries ON entries.session = fork.key
       CROSS JOIN json_each(iif(instr(events, '"child.started"') AND json_valid(events), events, '[]')) AS event
       CROSS JOIN sessions AS child ON child.id = event.value ->> 'child'
     WHERE fork.updated_at >= ? AND fork.summary ->> 'forkedFrom' IS NOT NULL
       AND event.value ->> 'type' = 'child.started'`,
    )
    .all(since);
}

interface Row {
  key: number;
  id: string;
  folder: string;
}

export function deleteRows(db: Database, ids: readonly string[]): Row[] {
  const rows = db
    .sql<Row>('DELETE FROM sessions WHERE root IN (SELECT value FROM json_each(?)) RETURNING key, id, folder')
    .all(JSON.stringify(ids));
  const keys = JSON.stringify(rows.map(({ key }) => key));
  db.sql('DELETE FROM entries WHERE session IN (SELECT value FROM json_each(?))').run(keys);
  db.sql('DELETE FROM tallies WHERE session IN (SELECT value FROM json_each(?))').run(keys);
  for (const { key } of rows) forgetSpeech(db, key);
  const released = db
    .sql<number>('DELETE FROM holdings WHERE session IN (SELECT value FROM json_each(?)) RETURNING blob')
    .pluck()
    .all(keys);
  db.sql('DELETE FROM blobs WHERE id IN (SELECT value FROM json_each(?) EXCEPT SELECT blob FROM holdings)').run(
    JSON.stringify([...new Set(released)]),
  );
  return rows;
}

export function sizeOf(db: Database): JournalSize {
  const query = `SELECT (SELECT count(*) FROM sessions WHERE id = root) AS sessions,
      (page_count - freelist_count) * page_size AS journalBytes, freelist_count * page_size AS reusableBytes
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  return db.sql(query).get() as JournalSize;
}

export function shrinkStep(db: Database): boolean {
  const { journalBytes, reusableBytes: before } = sizeOf(db);
  if (db.sql('SELECT * FROM pragma_auto_vacuum').pluck().get()) db.exec(`PRAGMA incremental_vacuum(${STEP_PAGES})`);
  else if (journalBytes <= MAX_REWRITTEN_BYTES && !db.sql("SELECT 1 FROM sessions WHERE status = 'running'").get())
    db.exec('PRAGMA auto_vacuum = INCREMENTAL; VACUUM');
  const after = sizeOf(db).reusableBytes;
  if (after > 0 && after < before) return true;
  // The file is cut only when its log is folded into it.
  db.exec('PRAGMA wal_checkpoint(PASSIVE)');
  return false;
}
