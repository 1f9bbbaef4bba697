import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Connection, journalFileOf } from '#core/adapters/journal/connection.ts';
import { rootOf } from '#core/domain/session/session.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** A transaction of this many sessions holds the thread and the write lock only briefly. */
const BATCH = 100;
/** An entry is dated before it is committed, by at most this long. */
const COMMIT_MS = 60_000;

/** The root sessions that may go. A case's session waits for no one, so it may go while parked. */
const DELETABLE = `id = root AND (status IN ('completed', 'rejected', 'failed')
  OR (status != 'running' AND summary ->> 'origin' = 'case'))`;

/**
 * Deletes root sessions with their sub-workflows' sessions, their folders, and the content that nothing else holds.
 * One that is open, unknown or needed by a fork is left alone, and decision records stay.
 * Gives the ids that were deleted.
 */
export function deleteSessions(workspace: Workspace, ids: readonly string[]): Promise<string[]> {
  return deleteChosen(workspace, { ids, before: Number.MAX_SAFE_INTEGER });
}

export interface Pruning {
  /** Takes the sessions that last changed before this time, in epoch milliseconds. */
  before: number;
  workflow?: string;
}

type Choice = Pruning & { ids?: readonly string[] };

export function prunableSessions(workspace: Workspace, choice: Choice): string[] {
  return journalFileOf(workspace).read((connection) => deletable(connection, choice));
}

export function pruneSessions(workspace: Workspace, pruning: Pruning): Promise<string[]> {
  return deleteChosen(workspace, pruning);
}

/** Newest first, so that a fork goes before the session that it needs. Forks older than `forksSince` are not asked. */
function deletable(connection: Connection, { ids, before, workflow }: Choice, forksSince = 0): string[] {
  const chosen = connection
    .sql<string>(
      `SELECT id FROM sessions WHERE ${ids ? 'id IN (SELECT value FROM json_each(@ids)) AND' : ''} ${DELETABLE}
         AND updated_at < @before AND (@workflow IS NULL OR workflow = @workflow) ORDER BY key DESC`,
    )
    .pluck()
    .all({ ids: JSON.stringify(ids), before, workflow });
  if (chosen.length === 0) return [];
  const links = Map.groupBy(childrenOfForks(connection, forksSince), ({ child }) => rootOf(child));
  const going = new Set<string>();
  for (const id of chosen) if ((links.get(id) ?? []).every(({ fork }) => fork === id || going.has(fork))) going.add(id);
  return [...going];
}

/** A fork has no copy of the sub-workflows that ran before it: they stay those of the session that ran them. */
function childrenOfForks({ sql }: Connection, since: number): { fork: string; child: string }[] {
  return sql<{ fork: string; child: string }>(
    `SELECT fork.id AS fork, child.id AS child
     FROM sessions AS fork CROSS JOIN entries ON entries.session = fork.key
       CROSS JOIN json_each(iif(instr(events, '"child.started"') AND json_valid(events), events, '[]')) AS event
       CROSS JOIN sessions AS child ON child.id = event.value ->> 'child'
     WHERE fork.updated_at >= ? AND fork.summary ->> 'forkedFrom' IS NOT NULL
       AND event.value ->> 'type' = 'child.started'`,
  ).all(since);
}

async function deleteChosen(workspace: Workspace, choice: Choice): Promise<string[]> {
  const file = journalFileOf(workspace);
  const listedAt = Date.now() - COMMIT_MS;
  const ids = prunableSessions(workspace, choice);
  const deleted: string[] = [];
  for (let start = 0; start < ids.length; start += BATCH) {
    const batch = { ...choice, ids: ids.slice(start, start + BATCH) };
    // Judged again under the write lock: a session may have taken a new turn, or been forked, since it was listed.
    const rows = file.read((connection) =>
      connection.transaction(() => deleteRows(connection, deletable(connection, batch, listedAt))),
    );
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

function deleteRows({ sql }: Connection, ids: readonly string[]): Row[] {
  const rows = sql<Row>(
    'DELETE FROM sessions WHERE root IN (SELECT value FROM json_each(?)) RETURNING key, id, root, folder',
  ).all(JSON.stringify(ids));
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
