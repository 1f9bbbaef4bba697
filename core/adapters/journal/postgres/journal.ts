import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '#core/domain/basics/errors.ts';
import { type Period, sessionsBehind, statisticsOf } from '#core/domain/session/statistics.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements, Transaction } from '#core/platform/storage/sql.ts';
import type { Statement } from '../chain.ts';
import type { AppendOptions, Commit, Deletion, Journal, RequestRecord, Search, SessionChange } from '../journal.ts';
import { batchesOf, COMMIT_MS, recordOf, withSummaries } from '../rows.ts';
import { Announcer } from './announcer.ts';
import { type Appended, explainRefusal, prepareAppend, wasCollected } from './append.ts';
import { ContentWriter, heldBy, readBlobs } from './blobs.ts';
import { addToLedger, countSessions, spendingSince, talliedSessions } from './figures.ts';
import { addToHistory, auditHistory, readHistory, recordDecision } from './history.ts';
import { deletable, deleteRows, sizeOf } from './housekeeping.ts';
import { MIGRATIONS } from './migrations.ts';
import { answeredRows, findRequest, openRequests } from './requests.ts';
import {
  costOfTree,
  findSession,
  interruptedSessions,
  lastStartedInApp,
  listSessions,
  readEntries,
  stoppedSessions,
  timedSessions,
} from './sessions.ts';
import { plain } from './values.ts';

const MAX_TRIES = 5;
const RESTART_MS = 10_000;
const RETRY_MS = 200;

/** The journal that several machines share. A lease is an epoch, and its owner lives while it holds its advisory lock. */
export class PostgresJournal implements Journal, AsyncDisposable {
  /**
   * Asked before each append. What it gives runs after the append's statement, in its transaction and with its root
   * locked, and may throw to refuse it all.
   */
  alongside?: (
    commits: readonly Commit[],
    options: AppendOptions,
  ) => ((tx: Transaction, epoch: number) => Promise<void>) | undefined;
  readonly #db: Postgres;
  readonly #announcer: Announcer;
  readonly #contents: ContentWriter;
  readonly #closing: AbortSignal;

  private constructor(db: Postgres, closing: AbortSignal) {
    this.#db = db;
    this.#announcer = new Announcer(db);
    this.#contents = new ContentWriter(db);
    this.#closing = closing;
  }

  static async open(db: Postgres, closing: AbortSignal): Promise<PostgresJournal> {
    await db.migrate('journal', MIGRATIONS);
    return new PostgresJournal(db, closing);
  }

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
  readonly charge = this.#query(addToLedger);
  readonly statistics = this.#query(async (db, period: Period) => statisticsOf(await talliedSessions(db, period)));
  readonly sessionsBehind: Journal['sessionsBehind'] = async (figure, limit) =>
    withSummaries(this, sessionsBehind(await talliedSessions(this.#db, figure), figure), limit);
  readonly request = this.#query(findRequest);
  readonly openRequests = this.#query(openRequests);
  readonly history = this.#query(readHistory);
  readonly auditHistory = this.#query(auditHistory);
  readonly deletable = this.#query(deletable);
  readonly size = this.#query(sizeOf);

  async append(commits: readonly Commit[], options: AppendOptions): Promise<number> {
    const attempt = (): Promise<Appended> => this.#append(commits, options);
    const { epoch } = await (typeof options.lease === 'number' ? this.#outlastingRestart(attempt) : attempt());
    for (const { summary, entries, inbox } of commits)
      this.#announcer.tell({ id: summary.sessionId, seq: entries.at(-1)!.seq, epoch, inbox: inbox !== undefined });
    return epoch;
  }

  async #append(commits: readonly Commit[], options: AppendOptions): Promise<Appended> {
    const append = prepareAppend(commits, options.lease, this.#db.claim());
    const alongside = this.alongside?.(commits, options);
    const isAlone = !alongside && !commits.some(({ inbox }) => inbox?.decided);
    for (let tries = 1; ; tries++) {
      try {
        const sent = await this.#contents.storeAhead(append.contents);
        const appended = isAlone
          ? await append.run(this.#db, sent)
          : await this.#db.transaction(async (tx) => {
              const { epoch, decided } = await append.run(tx, sent);
              await alongside?.(tx, epoch);
              if (decided !== null) await recordDecision(tx, decided);
              return { epoch, decided };
            });
        this.#contents.remember(append.contents.keys());
        return appended;
      } catch (error) {
        if (!wasCollected(error) || tries === MAX_TRIES) throw explainRefusal(error);
        this.#contents.forget();
      }
    }
  }

  async blob(hash: string, part?: { offset: number; length: number }): Promise<Buffer> {
    return (await readBlobs(this.#db, [hash], part)).get(hash)!;
  }

  /**
   * An effect's result that was given up would take a person to settle. An append that did get through is not made twice:
   * the next try finds that the session has moved on.
   */
  async #outlastingRestart<T>(attempt: () => Promise<T>): Promise<T> {
    for (const endsAt = performance.now() + RESTART_MS; ; await sleep(RETRY_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (codeOf(error) !== 'storage' || performance.now() > endsAt || this.#closing.aborted) throw error;
      }
    }
  }

  /** Begins a new epoch on a root that exists, for this process, whoever had it. Others hear of it with the next append. */
  async beginEpoch(tx: Statements, root: string): Promise<number> {
    const begin = `UPDATE sessions SET owner = CASE WHEN rested_at IS NULL THEN $2 END, epoch = epoch + 1
      WHERE id = $1 RETURNING epoch`;
    return (await tx.first<{ epoch: number }>(begin, [plain(root), this.#db.claim()]))!.epoch;
  }

  async release(root: string, epoch: number): Promise<void> {
    const end = 'UPDATE sessions SET owner = NULL, epoch = epoch + 1 WHERE id = $1 AND epoch = $2 RETURNING seq, epoch';
    const row = await this.#db.first<{ seq: number; epoch: number }>(end, [plain(root), epoch]);
    if (row) this.#announcer.tell({ id: root, ...row, inbox: false });
  }

  async *answeredRequests(session?: string, search?: Search): AsyncGenerator<RequestRecord> {
    for await (const row of answeredRows(this.#db, session, search)) yield recordOf(row);
  }

  async addToHistory(statements: readonly Statement[]): Promise<void> {
    if (await addToHistory(this.#db, statements)) this.#announcer.tell();
  }

  async *delete(choice: Deletion): AsyncGenerator<{ id: string; folder: string }[]> {
    const listedAt = Date.now() - COMMIT_MS;
    for await (const ids of batchesOf(await this.deletable(choice))) {
      const deleted = await this.#db.transaction((tx) => deleteRows(tx, { ...choice, ids }, listedAt));
      this.#announcer.tell();
      await this.#contents.collect();
      yield deleted;
    }
  }

  async shrinkStep(): Promise<boolean> {
    return false;
  }

  onOthersChange(listener: (change?: SessionChange) => void): void {
    this.#announcer.listen(listener, this.#closing);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#announcer[Symbol.asyncDispose]();
  }

  #query<Args extends unknown[], T>(query: (db: Postgres, ...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
    return (...args) => query(this.#db, ...args);
  }
}
