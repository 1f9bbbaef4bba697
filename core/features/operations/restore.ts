import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { storeOf } from '#core/adapters/automation/store.ts';
import { batchStoreOf } from '#core/adapters/batches/store.ts';
import { nextCommit } from '#core/adapters/journal/commits.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import { factsOf, isInUse, unpackBackup } from '#core/adapters/journal/sqlite/backup-file.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isRetryable } from '#core/domain/session/approvals.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished } from '#core/domain/session/session.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { identityOf, namesIn } from '#core/platform/storage/files.ts';
import { rename } from '#core/platform/storage/renames.ts';
import { Workspace } from '#core/workspace/core.ts';
import { adopt, journalFolderOf, markAsCopy } from '#core/workspace/place.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import { releaseSpares } from '#core/workspace/spares.ts';
import { JOURNAL } from './backup.ts';

export interface Restored {
  madeAt: string;
  /** The sessions that can go on. Each asks a person before an outside effect, for the rest of its turn. */
  unfinished: string[];
  /** The sessions of firings that had not started then, and will not now. */
  droppedFirings: string[];
  /** Where the sessions that were here have gone. */
  replaced?: string;
  /** The folder that the backup was made in, if that is another: this one is then a copy, until it is adopted. */
  copyOf?: string;
}

/**
 * Puts a backup in the place of a workspace's sessions, which no service of `workspace` may have opened. All that could
 * go on in it may have gone on since, so none of that acts unasked.
 */
export async function restore(workspace: Workspace, file: string, { force = false } = {}): Promise<Restored> {
  const facts = factsOf(file);
  if (!facts)
    throw new SignalboxError('unreadable-file', `${file} is not a whole backup that "signalbox backup" made.`);
  const sessions = sessionsFolderOf(workspace);
  const current = namesIn(journalFolderOf(workspace));
  if (current.some((name) => name.endsWith('.db') && isInUse(join(journalFolderOf(workspace), name))))
    throw new SignalboxError('session-busy', `${workspace.root} is open in another process. Stop that first.`);
  if (!force && current.includes(JOURNAL))
    throw new SignalboxError('exists', `${workspace.root} has a journal. With --force, it is moved aside.`);

  // Made ready out of the way, so that no fault or crash leaves it in place with its sessions unmarked.
  const staged = new Workspace(workspace.core, join(sessions, '.restoring'));
  try {
    rmSync(staged.root, { recursive: true, force: true });
    mkdirSync(journalFolderOf(staged), { recursive: true });
    writeFileSync(join(sessions, '.gitignore'), '*\n');
    unpack(file, journalFolderOf(staged));
    const unfinished = await markUnfinished(staged);
    const droppedFirings = await storeOf(staged).forgetWhatWasDue(
      'It waited when the backup was made, and may have run since.',
    );
    await failUnstartedRows(staged);
    markAsCopy(staged, facts.root);
    await staged.close();
    releaseSpares(staged);

    const replaced = moveAside(workspace);
    rename(journalFolderOf(staged), journalFolderOf(workspace));
    const isHome = facts.identity === identityOf(workspace.root);
    if (isHome) adopt(workspace);
    const madeAt = new Date(facts.madeAt).toISOString();
    return { madeAt, unfinished, droppedFirings, replaced, copyOf: isHome ? undefined : facts.root };
  } catch (error) {
    throw explainStorageError(error, sessions);
  } finally {
    await staged.close();
    releaseSpares(staged);
    rmSync(staged.root, { recursive: true, force: true });
  }
}

function unpack(file: string, folder: string): void {
  const path = join(folder, JOURNAL);
  copyFileSync(file, path);
  // A backup is often kept read-only.
  chmodSync(path, 0o644);
  try {
    unpackBackup(path);
  } catch (error) {
    throw new SignalboxError('unreadable-file', `${file} cannot be restored: ${messageOf(error)}`);
  }
}

async function markUnfinished(staged: Workspace): Promise<string[]> {
  const journal = journalOf(staged);
  const unfinished: string[] = [];
  for (const { sessionId: id, status } of await journal.list()) {
    const session = status === 'completed' ? undefined : await readSession(staged, id);
    if (!session || (isFinished(status) && !isResumable(session.ending) && !isRetryable(session))) continue;
    const commit = nextCommit(session, [{ type: 'session.restored' }]);
    await journal.release(id, await journal.append([commit], { lease: 'seize' }));
    unfinished.push(id);
  }
  return unfinished;
}

/** Going on with a batch would else run again each row that has run since. */
async function failUnstartedRows(staged: Workspace): Promise<void> {
  const store = batchStoreOf(staged);
  for (const { id } of (await store.list()).filter(({ run }) => run)) {
    for (const row of [
      ...(await Array.fromAsync(store.rows(id, 'running'))),
      ...(await Array.fromAsync(store.rows(id, 'pending'))),
    ]) {
      if (row.session && (await journalOf(staged).session(row.session))) continue;
      await store.fail(row, 'It had not started when the backup was made, and may have run since.');
    }
  }
}

/** Session folders go too: a file that is newer than the backup would pass for a person's edit. */
function moveAside(workspace: Workspace): string | undefined {
  const sessions = sessionsFolderOf(workspace);
  const aside = join(sessions, `.replaced-${Date.now()}`);
  for (const name of readdirSync(sessions)) {
    if (name.startsWith('_') || (name.startsWith('.') && name !== '.journal')) continue;
    mkdirSync(aside, { recursive: true });
    rename(join(sessions, name), join(aside, name));
  }
  releaseSpares(workspace, join(aside, '.journal'));
  return existsSync(aside) ? aside : undefined;
}
