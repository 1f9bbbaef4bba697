import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { JournalSize } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';

export async function diskUse(workspace: Workspace): Promise<JournalSize & { filesBytes: number }> {
  const counts = await journalOf(workspace).size();
  const folder = sessionsFolderOf(workspace);
  const names = await readdir(folder).catch(() => []);
  // A few at a time, which leaves the thread pool free for the sessions that are running.
  const sizes = await pLimit(2).map(
    names.filter((name) => !name.startsWith('.')),
    (name) => bytesIn(join(folder, name)),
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
