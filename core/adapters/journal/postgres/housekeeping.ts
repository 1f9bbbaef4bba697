import type { Statements } from '#core/platform/storage/sql.ts';
import type { Deletion, JournalSize } from '../journal.ts';
import { unneeded } from '../rows.ts';
import { idsFrom } from './sessions.ts';
import { plain, Values } from './values.ts';

/** Newest first, so that a fork goes before the session that it needs. Forks older than `forksSince` are not asked. */
export async function deletable(
  db: Statements,
  { ids, before, workflow }: Deletion,
  forksSince = 0,
): Promise<string[]> {
  const values = new Values();
  const conditions = [
    // A case's session waits for no one, so it may go while parked.
    "is_root AND rested_at IS NOT NULL AND (is_case OR status IN ('completed', 'rejected', 'failed'))",
    ids && `id = ANY (${values.add(ids.map(plain))})`,
    before !== undefined && `rested_at < ${values.add(Math.ceil(before))}`,
    workflow !== undefined && `workflow = ${values.add(workflow)}`,
  ];
  const query = `SELECT id FROM sessions WHERE ${conditions.filter(Boolean).join(' AND ')} ORDER BY key DESC`;
  const chosen = await idsFrom(db, query, values.list);
  if (chosen.length === 0) return [];
  // A fork has no copy of the sub-workflows that ran before it: they stay those of the session that ran them.
  const borrowed = await db.all<{ fork: string; child: string }>(
    `SELECT fork.id AS fork, child.id AS child
     FROM sessions AS fork JOIN entries ON session = fork.key JOIN sessions AS child ON child.id = ANY (children)
     WHERE fork.is_fork AND fork.updated_at >= $1 AND children IS NOT NULL`,
    [forksSince],
  );
  return unneeded(chosen, borrowed);
}

/** Call it inside a transaction, and `collect_content()` after it. */
export async function deleteRows(
  tx: Statements,
  choice: Deletion & { ids: string[] },
  forksSince: number,
): Promise<{ id: string; folder: string }[]> {
  // Judged again under the locks: a session may have taken a new turn, or been forked, since it was listed.
  await tx.run('SELECT FROM sessions WHERE id = ANY ($1) ORDER BY key FOR UPDATE', [choice.ids]);
  const rows = await tx.all<{ key: number; id: string; folder: string }>(
    `WITH gone AS (
       DELETE FROM sessions WHERE id = ANY ($1) OR (root = ANY ($1) AND NOT is_root) RETURNING key, id, folder, is_root, status
     ), counted AS (
       INSERT INTO counts (status, roots) SELECT status, -count(*) FROM gone WHERE is_root GROUP BY status ORDER BY status
       ON CONFLICT (status, shard) DO UPDATE SET roots = counts.roots + excluded.roots
     ) SELECT key, id, folder FROM gone`,
    [await deletable(tx, choice, forksSince)],
  );
  await tx.run(
    `WITH a AS (DELETE FROM entries WHERE session = ANY ($1)), b AS (DELETE FROM tallies WHERE session = ANY ($1)),
       released AS (DELETE FROM holdings WHERE session = ANY ($1) RETURNING blob)
     INSERT INTO loose (blob) SELECT DISTINCT blob FROM released`,
    [rows.map(({ key }) => key)],
  );
  return rows;
}

/** The server reuses and gives back room by itself. */
export async function sizeOf(db: Statements): Promise<JournalSize> {
  const query = `SELECT (SELECT coalesce(sum(roots), 0) FROM counts) AS sessions, 0 AS "reusableBytes",
      sum(pg_total_relation_size(oid)) AS "journalBytes"
    FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`;
  return (await db.first<JournalSize>(query))!;
}
