import { chmodSync, copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { storeOf } from '#core/adapters/automation/store.ts';
import { batchStoreOf } from '#core/adapters/batches/store.ts';
import { nextCommit } from '#core/adapters/journal/commits.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import { factsOf, unpackBackup } from '#core/adapters/journal/sqlite/backup-file.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isRetryable } from '#core/domain/session/approvals.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished } from '#core/domain/session/session.ts';
import { identityOf } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { adopt, journalFolderOf } from '#core/workspace/place.ts';
import { JOURNAL } from './backup.ts';
import { refuseIfInUse, replaceSessions } from './replace.ts';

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
  const { postgres } = workspace.core;
  if (postgres) {
    const advice =
      'Restore it in a folder without SIGNALBOX_DATABASE_URL, and bring that to a new database with "signalbox migrate"';
    throw new SignalboxError(
      'usage',
      `A backup cannot take the place of the sessions at ${postgres.place}. ${advice}.`,
    );
  }
  const facts = factsOf(file);
  if (!facts)
    throw new SignalboxError('unreadable-file', `${file} is not a whole backup that "signalbox backup" made.`);
  refuseIfInUse(workspace);
  if (!force && existsSync(join(journalFolderOf(workspace), JOURNAL)))
    throw new SignalboxError('exists', `${workspace.root} has a journal. With --force, it is moved aside.`);

  let unfinished: string[] = [];
  let droppedFirings: string[] = [];
  const replaced = await replaceSessions(workspace, facts.root, async (staged) => {
    unpack(file, journalFolderOf(staged));
    unfinished = await markUnfinished(staged);
    droppedFirings = await storeOf(staged).forgetWhatWasDue(
      'It waited when the backup was made, and may have run since.',
    );
    await failUnstartedRows(staged);
  });
  const isHome = facts.identity === identityOf(workspace.root);
  if (isHome) adopt(workspace);
  const madeAt = new Date(facts.madeAt).toISOString();
  return { madeAt, unfinished, droppedFirings, replaced, copyOf: isHome ? undefined : facts.root };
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
