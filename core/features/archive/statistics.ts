import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { journalFileOf } from '#core/adapters/journal/connection.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** What some sessions spent on models. `costUsd` is a lower bound while `unpriced` calls are among theirs. */
export interface Spending {
  /** In local time, as `2026-03-14`. */
  day: string;
  workflow: string;
  sessions: number;
  costUsd?: number;
  unpriced: number;
}

/** By workflow and by the day on which each session was last active. Imported sessions were paid for elsewhere. */
export function spendingSince(workspace: Workspace, since: number): Spending[] {
  const rows = journalFileOf(workspace).read(({ sql }) =>
    sql<Omit<Spending, 'costUsd'> & { costUsd: number | null }>(
      `SELECT date(updated_at / 1000, 'unixepoch', 'localtime') AS day, workflow, count(*) AS sessions,
         sum(summary ->> '$.usage.costUsd') AS costUsd,
         total(iif(summary ->> 'replies' = 'provider', summary ->> '$.usage.unpriced', 0)) AS unpriced
       FROM sessions WHERE id = root AND updated_at >= ? AND summary ->> 'origin' != 'import'
       GROUP BY day, workflow ORDER BY day`,
    ).all(since),
  );
  // With no call left unpriced, no cost means that no model was called.
  return rows.map((row) => ({ ...row, costUsd: row.costUsd ?? (row.unpriced > 0 ? undefined : 0) }));
}

export interface DiskUse {
  sessions: number;
  /** What the journal holds, and the room in it that deleted sessions have left for new ones. */
  journalBytes: number;
  reusableBytes: number;
  filesBytes: number;
}

export async function diskUse(workspace: Workspace): Promise<DiskUse> {
  const file = journalFileOf(workspace);
  const counts = file.read(({ sql }) =>
    sql<Omit<DiskUse, 'filesBytes'>>(
      `SELECT (SELECT count(*) FROM sessions WHERE id = root) AS sessions,
         (page_count - freelist_count) * page_size AS journalBytes, freelist_count * page_size AS reusableBytes
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    ).get(),
  ) as Omit<DiskUse, 'filesBytes'>;
  const names = await readdir(file.sessionsFolder).catch(() => []);
  // A few at a time, which leaves the thread pool free for the sessions that are running.
  const sizes = await pLimit(2).map(
    names.filter((name) => !name.startsWith('.')),
    (name) => bytesIn(join(file.sessionsFolder, name)),
  );
  return { ...counts, filesBytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** Anything may be deleted while it is being counted. */
async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => [])) {
    if (entry.isFile()) bytes += (await stat(join(entry.parentPath, entry.name)).catch(() => undefined))?.size ?? 0;
  }
  return bytes;
}
