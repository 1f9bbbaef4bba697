import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Deletion } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { hasCode } from '#core/domain/basics/errors.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { inBackground } from '#core/workspace/background/background.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';

/** Less room than this is left for the next sessions. */
const MIN_FREED_BYTES = 2 ** 17;

/**
 * Deletes root sessions with their sub-workflows' sessions and their folders. One that is open, unknown or needed by a
 * fork is left alone, and decision records stay. Gives the ids that were deleted.
 */
export async function deleteSessions(workspace: Workspace, choice: Deletion): Promise<string[]> {
  const deleted: string[] = [];
  for await (const batch of journalOf(workspace).delete(choice)) {
    deleted.push(...batch.flatMap(({ id }) => (id === rootOf(id) ? id : [])));
    await Promise.all(
      batch.map(({ folder }) => rm(join(sessionsFolderOf(workspace), folder), { recursive: true, force: true })),
    );
  }
  if (deleted.length > 0) workspace.changed('sessions');
  return deleted;
}

/** Gives the room that deletions have left in the journal back to the disk. If that fails, new sessions reuse it. */
export async function shrinkJournal(workspace: Workspace): Promise<void> {
  try {
    let hasMore = (await journalOf(workspace).size()).reusableBytes >= MIN_FREED_BYTES;
    // Step by step, so that sessions and other tasks get their turns.
    while (hasMore) hasMore = await inBackground(workspace, 'shrinkStep');
  } catch (error) {
    if (!hasCode(error, ['storage', 'closed'])) throw error;
  }
}
