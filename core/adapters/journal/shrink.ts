import { codeOf } from '#core/domain/basics/errors.ts';
import { inBackground } from '#core/workspace/background/background.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Connection, journalFileOf } from './connection.ts';

/** Less room than this is left for the next sessions. */
const MIN_FREE_PAGES = 32;
/** Two megabytes: a few milliseconds under the write lock. */
const STEP_PAGES = 512;
/** A rewrite holds the write lock throughout, for a time in proportion to what the journal holds. */
const MAX_REWRITTEN_BYTES = 64_000_000;

/** Gives the room that deletions have left in the journal back to the disk. If that fails, new sessions reuse it. */
export async function shrinkJournal(workspace: Workspace): Promise<void> {
  try {
    let hasMore = !workspace.closing.aborted && journalFileOf(workspace).read(freePages) >= MIN_FREE_PAGES;
    // Step by step, so that sessions and other tasks get their turns.
    while (hasMore) hasMore = await inBackground(workspace, 'shrinkStep');
  } catch (error) {
    if (codeOf(error) !== 'storage' && !workspace.closing.aborted) throw error;
  }
}

/** Gives whether there is more to do. It waits for the disk, so it is not for the main thread. */
export function shrinkStep(workspace: Workspace): boolean {
  return journalFileOf(workspace).read((connection) => {
    const { db } = connection;
    const before = freePages(connection);
    if (db.pragma('auto_vacuum', { simple: true })) db.pragma(`incremental_vacuum(${STEP_PAGES})`);
    else if (isQuickToRewrite(connection)) db.exec('PRAGMA auto_vacuum = INCREMENTAL; VACUUM');
    const after = freePages(connection);
    if (after > 0 && after < before) return true;
    // The file is cut only when its log is folded into it.
    db.pragma('wal_checkpoint(PASSIVE)');
    return false;
  });
}

function freePages({ db }: Connection): number {
  return db.pragma('freelist_count', { simple: true }) as number;
}

function isQuickToRewrite({ sql }: Connection): boolean {
  const query = `SELECT (page_count - freelist_count) * page_size <= ?
      AND NOT EXISTS (SELECT 1 FROM sessions WHERE status = 'running')
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  return sql(query).pluck().get(MAX_REWRITTEN_BYTES) === 1;
}
