import { type Period, sessionsBehind, statisticsOf } from '#core/domain/session/statistics.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { isLarge } from '#core/platform/large-content.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { SqliteSql } from '#core/platform/storage/sqlite-sql.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import type { AppendOptions, Charge, Commit, Deletion, Journal, RequestRecord, Search } from '../journal.ts';
import { batchesOf, COMMIT_MS, withSummaries } from '../rows.ts';
import { append, release } from './append.ts';
import { heldBy, readBlob, readPaced, storeAhead } from './blobs.ts';
import { addToHistory, auditHistory, readHistory } from './history.ts';
import { deletable, deleteRows, shrinkStep, sizeOf } from './housekeeping.ts';
import { addToLedger, spendingSince } from './ledger.ts';
import { MIGRATIONS } from './migrations.ts';
import { answeredIds, findRequests, openRequests } from './requests.ts';
import {
  costOfTree,
  countSessions,
  findSession,
  interruptedSessions,
  lastStartedInApp,
  listSessions,
  readEntries,
  stoppedSessions,
  timedSessions,
} from './sessions.ts';
import { talliedSessions } from './tallies.ts';

/** The journal in the workspace's own folder. A lease is backed by a file lock, so it ends exactly when its process does. */
export class SqliteJournal implements Journal, Disposable {
  readonly file: WorkspaceDatabase;
  readonly #workspace: Workspace;
  /** The appends of sessions that run side by side share a commit. */
  readonly #shared: SqliteSql;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.file = new WorkspaceDatabase(workspace, 'journal.db', MIGRATIONS);
    this.#shared = new SqliteSql(this.file);
  }

  readonly release = this.#query(release);
  readonly entries = this.#query(readEntries);
  readonly heldBy = this.#query(heldBy);
  readonly session = this.#query(findSession);
  readonly list = this.#query(listSessions);
  readonly lastStartedInApp = this.#query(lastStartedInApp);
  readonly interrupted = this.#query(interruptedSessions);
  readonly stopped = this.#query(stoppedSessions);
  readonly timed = this.#query(timedSessions);
  readonly counts = this.#query(countSessions);
  readonly costOfTree = this.#query(costOfTree);
  readonly spendingSince = this.#query(spendingSince);
  readonly statistics = this.#query((db, period: Period) => statisticsOf(talliedSessions(db, period)));
  readonly sessionsBehind: Journal['sessionsBehind'] = async (figure, limit) =>
    withSummaries(
      this,
      this.file.read((db) => sessionsBehind(talliedSessions(db, figure), figure)),
      limit,
    );
  readonly request = this.#query((db, id: string) => findRequests(db, [id])[0]);
  readonly openRequests = this.#query(openRequests);
  readonly history = this.#query(readHistory);
  readonly addToHistory = this.#query(addToHistory);
  readonly auditHistory = this.#query(auditHistory);
  readonly deletable = this.#query(deletable);
  readonly size = this.#query(sizeOf);
  readonly shrinkStep = this.#query(shrinkStep);

  async append(commits: readonly Commit[], { lease, sync }: AppendOptions): Promise<number> {
    for (const [hash, content] of commits.flatMap(({ blobs = [] }) => [...blobs])) {
      if (isLarge(content)) await storeAhead(this.file, hash, content);
    }
    return this.#shared.write((db) => append(db, commits, lease), { sync });
  }

  async charge(workflow: string, charge: Charge): Promise<void> {
    this.file.write((db) => addToLedger(db, workflow, Date.now(), charge));
  }

  async blob(hash: string, part?: { offset: number; length: number }): Promise<Buffer> {
    return part ? this.file.read((db) => readBlob(db, hash, part)) : readPaced(this.file, hash);
  }

  async *answeredRequests(session?: string, search?: Search): AsyncGenerator<RequestRecord> {
    for await (const ids of batchesOf(this.file.read((db) => answeredIds(db, session, search)))) {
      yield* this.file.read((db) => findRequests(db, ids));
    }
  }

  async *delete(choice: Deletion): AsyncGenerator<{ id: string; folder: string }[]> {
    const listedAt = Date.now() - COMMIT_MS;
    for await (const ids of batchesOf(await this.deletable(choice))) {
      // Judged again under the write lock: a session may have taken a new turn, or been forked, since it was listed.
      yield this.file.write((db) => deleteRows(db, deletable(db, { ...choice, ids }, listedAt)));
    }
  }

  onOthersChange(listener: () => void): void {
    pollerOf(this.#workspace).watch(() => this.file.read((db) => db.othersVersion), listener);
  }

  [Symbol.dispose](): void {
    this.file[Symbol.dispose]();
  }

  #query<Args extends unknown[], T>(query: (db: Database, ...args: Args) => T): (...args: Args) => Promise<T> {
    return async (...args) => this.file.read((db) => query(db, ...args));
  }
}
