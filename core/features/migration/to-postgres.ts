import { sizeOf } from '#core/adapters/journal/postgres/housekeeping.ts';
import { STORES } from '#core/adapters/stores.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { identityOf } from '#core/platform/storage/files.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { Workspace } from '#core/workspace/core.ts';
import { markAsCopy, originalOf } from '#core/workspace/place.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { pendingJobs } from '../cluster/pending.ts';
import { publish } from '../cluster/publish.ts';
import { refuseIfInUse, replaceSessions } from '../operations/replace.ts';
import { takeInFolders } from './folders.ts';
import { journalToPostgres } from './journal-tables.ts';
import {
  arrivalOf,
  begin,
  lockTables,
  makeTables,
  type Moved,
  openJournalFile,
  openTeamFile,
  TABLES,
} from './stores.ts';
import { digestOf, hasRows, storeToPostgres } from './tables.ts';

/** For a process that opened the journal during the move, and has waited for its lock. */
const FENCE = `CREATE TRIGGER IF NOT EXISTS moved BEFORE INSERT ON entries BEGIN
  SELECT RAISE(ABORT, 'These sessions have moved to PostgreSQL.'); END`;

/**
 * Moves a folder's sessions and stores to an empty database, and publishes the folder, in one transaction. No service of
 * `workspace` may have opened them. The folder becomes a copy before that commits, so at no moment would both fire.
 */
export async function moveToPostgres(workspace: Workspace, postgres: Postgres): Promise<Moved> {
  const original = originalOf(workspace);
  if (original && original !== postgres.place) {
    const advice = 'Move that, or stop it and run "signalbox adopt" here first';
    throw new SignalboxError('usage', `${workspace.root} is a copy of ${original}. ${advice}.`);
  }
  refuseIfInUse(workspace);
  await makeTables(postgres);

  try {
    const problems = await copyOut(workspace, postgres, original !== undefined);
    const aside = await replaceSessions(workspace, postgres.place, async () => {});
    // An empty journal gives the mark a spare, which outlasts "git clean".
    using empty = openJournalFile(workspace);
    empty.connect(true);
    const { sessions } = await sizeOf(postgres);
    return { database: postgres.place, sessions, setAside: [aside!], problems };
  } catch (error) {
    if (original || !originalOf(workspace)) throw error;
    const advice = 'Nothing fires in this folder now. Run the command again to finish the move';
    throw new SignalboxError('storage', `${messageOf(error)} ${advice}.`, { cause: error });
  }
}

/** A folder that `isMarked` as the database's copy may have arrived there, in a move that was then cut short. */
async function copyOut({ core, root }: Workspace, postgres: Postgres, isMarked: boolean): Promise<string[]> {
  // One of its own, so that all which it opens is closed before the files are set aside.
  const source = new Workspace(core, root);
  try {
    using file = openJournalFile(source);
    const hasArrived = isMarked && (await arrivalOf(postgres, 'journal')) === markOf(file);
    if (!hasArrived) await refuseUnlessEmpty(postgres, postgres);
    const problems = hasArrived ? [] : await takeInFolders(source);
    const journal = begin(file);
    if (!hasArrived) await copy(source, { db: journal, mark: markOf(file) }, postgres);
    journal.exec(`${FENCE}; COMMIT`);
    return problems;
  } finally {
    await source.close();
  }
}

/** Tells the journal that was moved from the one that takes its place. */
function markOf({ path }: WorkspaceDatabase): string {
  return identityOf(path) ?? '';
}

async function refuseUnlessEmpty({ place }: Postgres, on: Statements): Promise<void> {
  if (await hasRows(on, TABLES))
    throw new SignalboxError(
      'exists',
      `The database at ${place} holds a workspace already. Create a new database for this one.`,
    );
}

async function copy(source: Workspace, journal: { db: Database; mark: string }, postgres: Postgres): Promise<void> {
  using files = new DisposableStack();
  const stores = STORES.workspace.map((format) => ({
    format,
    db: begin(files.use(new WorkspaceDatabase(source, format.file, format.sqlite))),
  }));
  const addJobs = await pendingJobs(source, postgres);
  await publish(source, postgres, async (tx) => {
    const arrive = (store: string, mark = ''): Promise<unknown> =>
      tx.run('INSERT INTO arrivals VALUES ($1, $2)', [store, mark]);
    await lockTables(tx);
    await refuseUnlessEmpty(postgres, tx);
    await arrive('journal', journal.mark);
    await journalToPostgres(journal.db, tx);
    for (const { db, format } of stores) await storeToPostgres(db, tx, format);
    // These are only copied: they also serve this machine's other workspaces.
    for (const format of STORES.core) {
      const db = files.use(openTeamFile(source.core, format)).connect(false);
      db.exec('BEGIN');
      await storeToPostgres(db, tx, format);
      await arrive(format.name, digestOf(db, format));
    }
    await addJobs(tx);
    markAsCopy(source, postgres.place);
  });
}
