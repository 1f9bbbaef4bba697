import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AUTOMATION } from '#core/adapters/automation/format.ts';
import { clearQueue } from '#core/adapters/cluster/job-queue.ts';
import { Publications } from '#core/adapters/cluster/publications.ts';
import { sizeOf } from '#core/adapters/journal/sqlite/housekeeping.ts';
import { STORES } from '#core/adapters/stores.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { REMOVED_WORKFLOWS } from '#core/workspace/config/machine.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { adopt } from '#core/workspace/place.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import type { StoreFormat } from '#core/workspace/stores.ts';
import { isInside, writePublished } from '../cluster/copy.ts';
import { refuseIfInUse, replaceSessions } from '../operations/replace.ts';
import { fillFolders } from './folders.ts';
import { journalToSqlite } from './journal-tables.ts';
import { arrivalOf, begin, lockTables, makeTables, type Moved, openJournalFile, openTeamFile } from './stores.ts';
import { digestOf, hasRows, storeToSqlite } from './tables.ts';

const FORCE = 'With --force, that is set aside';

/**
 * Moves what a database holds into a folder and the state directory. No service of `workspace` may have opened them. The
 * folder is a copy until the database has given its tables up, so at no moment would both fire.
 */
export async function moveToSqlite(workspace: Workspace, postgres: Postgres, { force = false } = {}): Promise<Moved> {
  const { place } = postgres;
  const publications = await Publications.open(postgres);
  if (!(await publications.latest())) {
    const advice = 'If it has moved to this folder, and the command was cut short, run "signalbox adopt"';
    throw new SignalboxError('no-workflow', `The database at ${place} holds no workspace. ${advice}.`);
  }
  refuseIfInUse(workspace);
  if (!force && hasRecords(workspace))
    throw new SignalboxError('exists', `${workspace.root} has a journal with records of its own. ${FORCE}.`);
  await makeTables(postgres);
  const published = existsSync(join(workspace.root, 'workflows')) ? [] : await publications.files({});

  const schema = `signalbox_moved_${Date.now()}`;
  const setAside: string[] = [];
  let [sessions, isInPlace] = [0, false];
  await postgres
    .transaction(async (tx) => {
      await lockTables(tx);
      const others = await postgres.countOthers();
      if (others > 0)
        throw new SignalboxError(
          'session-busy',
          `${others} other process(es) use the database at ${place}. Stop every server and worker first.`,
        );

      using files = new DisposableStack();
      const team: { db: Database; format: StoreFormat }[] = [];
      for (const format of STORES.core) {
        const file = files.use(openTeamFile(workspace.core, format));
        const own = digestOf(file.connect(false), format);
        if (!own && !(await hasRows(tx, format.tables))) continue;
        if (own && own !== (await arrivalOf(tx, format.name)))
          setAside.push(keepCopy(workspace.core, format, file.connect(false), force));
        team.push({ db: begin(file), format });
      }
      for (const { db, format } of team) await storeToSqlite(tx, db, format);
      const replaced = await replaceSessions(workspace, place, async (staged) => {
        sessions = await fill(staged, tx);
      });
      isInPlace = true;
      if (replaced) setAside.push(replaced);
      for (const { db } of team) db.exec('COMMIT');

      // A worker that was cut off finds no table to write to, and one that starts finds nothing published.
      await clearQueue(tx);
      await tx.run(`ALTER SCHEMA signalbox RENAME TO ${schema}`);
    })
    .catch((error: unknown) => {
      if (!isInPlace) throw error;
      const advice = 'Nothing fires in this folder yet. Run the command again, with --force, to finish the move';
      throw new SignalboxError('storage', `${messageOf(error)} ${advice}.`, { cause: error });
    });

  for (const file of published.filter(isInside))
    if (!file.path.startsWith(REMOVED_WORKFLOWS) && !existsSync(join(workspace.root, file.path)))
      writePublished(workspace.root, file);
  adopt(workspace);
  setAside.push(`the schema ${schema} of ${place}`);
  return { database: place, sessions, setAside, problems: await fillFolders(workspace) };
}

function hasRecords(workspace: Workspace): boolean {
  using file = openJournalFile(workspace);
  return file.read((db) => db.sql('SELECT 1 FROM sessions UNION ALL SELECT 1 FROM history').get() !== undefined);
}

function keepCopy({ home }: Core, { name, file }: StoreFormat, db: Database, force: boolean): string {
  if (!force)
    throw new SignalboxError('exists', `${join(home, file)} has ${name} that the database may lack. ${FORCE}.`);
  const copy = join(home, `${file}.replaced-${Date.now()}`);
  writeFileSync(copy, '', { mode: 0o600 });
  db.sql('VACUUM INTO ?').run(copy);
  return copy;
}

/** Gives how many sessions it has. */
async function fill(staged: Workspace, tx: Statements): Promise<number> {
  for (const format of STORES.workspace) {
    using file = new WorkspaceDatabase(staged, format.file, format.sqlite);
    const db = begin(file);
    await storeToSqlite(tx, db, format);
    // The queue has fired these since their times were stored, so they start from now.
    if (format === AUTOMATION) db.exec('DELETE FROM schedules');
    db.exec('COMMIT');
  }
  using file = openJournalFile(staged);
  const db = begin(file);
  await journalToSqlite(tx, db);
  db.exec('COMMIT');
  return sizeOf(db).sessions;
}
