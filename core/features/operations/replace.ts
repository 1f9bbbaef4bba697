import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInUse } from '#core/adapters/journal/sqlite/backup-file.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { namesIn } from '#core/platform/storage/files.ts';
import { rename } from '#core/platform/storage/renames.ts';
import { Workspace } from '#core/workspace/core.ts';
import { journalFolderOf, markAsCopy } from '#core/workspace/place.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import { releaseSpares } from '#core/workspace/spares.ts';

/** Throws if any process, this one too, has one of the workspace's databases open. */
export function refuseIfInUse(workspace: Workspace): void {
  const folder = journalFolderOf(workspace);
  if (namesIn(folder).some((name) => name.endsWith('.db') && isInUse(join(folder, name))))
    throw new SignalboxError('session-busy', `${workspace.root} is open in another process. Stop that first.`);
}

/**
 * Puts the databases that `prepare` makes in the place of a workspace's, as a copy of `original`. They are made out of the
 * way, so that no fault or crash leaves them in place half done. Gives where the sessions that were there have gone.
 */
export async function replaceSessions(
  workspace: Workspace,
  original: string,
  prepare: (staged: Workspace) => Promise<void>,
): Promise<string | undefined> {
  const sessions = sessionsFolderOf(workspace);
  const staged = new Workspace(workspace.core, join(sessions, '.restoring'));
  try {
    rmSync(staged.root, { recursive: true, force: true });
    mkdirSync(journalFolderOf(staged), { recursive: true });
    writeFileSync(join(sessions, '.gitignore'), '*\n');
    await prepare(staged);
    markAsCopy(staged, original);
    await staged.close();
    releaseSpares(staged);

    refuseIfInUse(workspace);
    const replaced = moveAside(workspace);
    rename(journalFolderOf(staged), journalFolderOf(workspace));
    return replaced;
  } catch (error) {
    throw explainStorageError(error, sessions);
  } finally {
    await staged.close();
    releaseSpares(staged);
    rmSync(staged.root, { recursive: true, force: true });
  }
}

/** Session folders go too: a file that another journal does not know would pass for a person's edit. */
function moveAside(workspace: Workspace): string | undefined {
  const sessions = sessionsFolderOf(workspace);
  const aside = join(sessions, `.replaced-${Date.now()}`);
  const folders = readdirSync(sessions).filter((name) => !/^[_.]/.test(name));
  for (const name of existsSync(journalFolderOf(workspace)) ? [...folders, '.journal'] : folders) {
    mkdirSync(aside, { recursive: true });
    rename(join(sessions, name), join(aside, name));
  }
  releaseSpares(workspace, join(aside, '.journal'));
  return existsSync(aside) ? aside : undefined;
}
