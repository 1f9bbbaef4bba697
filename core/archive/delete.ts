import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Workspace } from '../core.ts';
import { type Connection, journalFileOf } from '../journal/connection.ts';

/** A transaction of this many sessions holds the thread and the write lock only briefly. */
const BATCH = 100;

/** The root sessions that may go. A case's session waits for no one, so it may go while parked. */
const DELETABLE = `id = root AND (status IN ('completed', 'rejected', 'failed')
  OR (status != 'running' AND summary ->> 'origin' = 'case'))`;

/**
 * Deletes root sessions with their sub-workflows' sessions, their folders, and the content that nothing else holds.
 * One that is open or unknown is left alone, and decision records stay. Gives the ids that were deleted.
 */
export function deleteSessions(workspace: Workspace, ids: readonly string[]): Promise<string[]> {
  return deleteUnchangedSince(workspace, ids, Number.MAX_SAFE_INTEGER);
}

export interface Pruning {
  /** Takes the sessions that last changed before this time, in epoch milliseconds. */
  before: number;
  workflow?: string;
}

export function prunableSessions(workspace: Workspace, { before, workflow }: Pruning): string[] {
  return journalFileOf(workspace).read((connection) =>
    connection
      .sql<string>(
        `SELECT id FROM sessions WHERE ${DELETABLE} AND updated_at < @before AND (@workflow IS NULL OR workflow = @workflow)`,
      )
      .pluck()
      .all({ before, workflow }),
  );
}

export function pruneSessions(workspace: Workspace, pruning: Pruning): Promise<string[]> {
  return deleteUnchangedSince(workspace, prunableSessions(workspace, pruning), pruning.before);
}

async function deleteUnchangedSince(workspace: Workspace, ids: readonly string[], before: number): Promise<string[]> {
  const file = journalFileOf(workspace);
  const deleted: string[] = [];
  for (let start = 0; start < ids.length; start += BATCH) {
    const batch = ids.slice(start, start + BATCH);
    const rows = file.read((connection) => connection.transaction(() => deleteRows(connection, batch, before)));
    deleted.push(...rows.flatMap(({ id, root }) => (id === root ? id : [])));
    await Promise.all(
      rows.map(({ folder }) => rm(join(file.sessionsFolder, folder), { recursive: true, force: true })),
    );
    await setImmediate();
  }
  if (deleted.length > 0) workspace.changed('sessions');
  return deleted;
}

interface Row {
  key: number;
  id: string;
  root: string;
  folder: string;
}

/** Eligibility is judged here, under the write lock: a session may have taken a new turn since it was listed. */
function deleteRows({ sql }: Connection, ids: readonly string[], before: number): Row[] {
  const rows = sql<Row>(
    `DELETE FROM sessions WHERE root IN
       (SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?)) AND updated_at < ? AND ${DELETABLE})
     RETURNING key, id, root, folder`,
  ).all(JSON.stringify(ids), before);
  const keys = JSON.stringify(rows.map(({ key }) => key));
  sql('DELETE FROM entries WHERE session IN (SELECT value FROM json_each(?))').run(keys);
  const released = sql<number>('DELETE FROM holdings WHERE session IN (SELECT value FROM json_each(?)) RETURNING blob')
    .pluck()
    .all(keys);
  sql('DELETE FROM blobs WHERE id IN (SELECT value FROM json_each(?) EXCEPT SELECT blob FROM holdings)').run(
    JSON.stringify([...new Set(released)]),
  );
  return rows;
}
