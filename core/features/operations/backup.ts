import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { journalOf } from '#core/adapters/journal/open.ts';
import { factsOf, packBackup } from '#core/adapters/journal/sqlite/backup-file.ts';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { identityOf } from '#core/platform/storage/files.ts';
import { rename } from '#core/platform/storage/renames.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { journalFolderOf, originalOf } from '#core/workspace/place.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';

export const JOURNAL = 'journal.db';

/** Writes all that `sessions/` stores to one file, while other processes go on. An earlier backup there is replaced whole or not at all. */
export async function backUp(workspace: Workspace, file: string): Promise<{ sessions: number }> {
  const { postgres } = workspace.core;
  if (postgres)
    throw new SignalboxError(
      'usage',
      `These sessions are in the database at ${postgres.place}. Back that up with pg_dump.`,
    );
  if (existsSync(file) && !factsOf(file))
    throw new SignalboxError('exists', `${file} exists, and is no backup. Choose another name.`);
  const { sessions } = await journalOf(workspace).size();
  const folder = journalFolderOf(workspace);
  if (!existsSync(folder)) throw new SignalboxError('nothing-to-save', `${workspace.root} has no sessions to back up.`);
  const draft = `${file}.${randomUUID()}.tmp`;
  const copyOf = (name: string): string => {
    writeFileSync(draft, '', { mode: 0o600 });
    using source = new WorkspaceDatabase(workspace, name);
    source.copyTo(draft);
    return draft;
  };
  try {
    // The journal comes last, so that it has the session of each firing that the others call started.
    const others = readdirSync(folder)
      .filter((name) => name.endsWith('.db') && name !== JOURNAL)
      .map((name) => [name, readFileSync(copyOf(name))] as const);
    const identity = (!originalOf(workspace) && identityOf(workspace.root)) || null;
    packBackup(copyOf(JOURNAL), { madeAt: Date.now(), root: workspace.root, identity }, others);
    rename(draft, file);
    return { sessions };
  } catch (error) {
    rmSync(draft, { force: true });
    if (codeOf(error) === 'ENOENT') throw new SignalboxError('no-folder', `There is no folder at ${dirname(file)}.`);
    throw explainStorageError(error, file);
  }
}
