import { AsyncLocalStorage } from 'node:async_hooks';
import { join } from 'node:path';
import { AUTOMATION } from '#core/adapters/automation/format.ts';
import { storeOf } from '#core/adapters/automation/store.ts';
import { faultLogOf } from '#core/adapters/cluster/faults.ts';
import { JobQueue, type SessionJob } from '#core/adapters/cluster/job-queue.ts';
import { Publications } from '#core/adapters/cluster/publications.ts';
import type { AppendOptions, Commit } from '#core/adapters/journal/journal.ts';
import { postgresJournalOf } from '#core/adapters/journal/open.ts';
import type { PostgresJournal } from '#core/adapters/journal/postgres/journal.ts';
import { ignoring, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Disposition, Outcome, Summary } from '#core/domain/session/outcome.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';
import { awaitOutcome } from '#core/engine/inputs/outcomes.ts';
import type { Runner } from '#core/engine/session/runner.ts';
import { provideWorkers, type Workers } from '#core/engine/session/workers.ts';
import { databaseUrlOf } from '#core/platform/database-url.ts';
import { Queues } from '#core/platform/queues.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { type Core, type Need, realFolder, type Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import type { FiringRequest } from '../automation/firings.ts';
import { timerOf } from '../automation/timers.ts';
import { PublishedCopy } from './copy.ts';
import type { Hold } from './hold.ts';
import { Routes } from './needs.ts';

/** When a session that has stopped goes on by itself. */
export function dueTimeOf(summary: Summary): number | undefined {
  return summary.status === 'failed' ? summary.stop?.retryAt : timerOf(summary)?.dueAt;
}

/** One process's part in a workspace that is on several machines. It turns each need for a worker into a job. */
export class Cluster implements Workers {
  readonly db: Postgres;
  readonly workspace: Workspace;
  readonly journal: PostgresJournal;
  readonly queue: JobQueue;
  /** The hold whose work the running code is doing. */
  readonly holding: AsyncLocalStorage<Hold> = new AsyncLocalStorage();
  readonly unserved: Map<string, string> = new Map();
  /** The session folders that this process may have filled, each with when it last asked for it. */
  readonly cachedFolders: Map<string, { root: string; usedAt: number }> = new Map();
  readonly #copy: PublishedCopy;
  readonly #updates = new Queues();
  routes: Routes;

  private constructor(parts: Pick<Cluster, 'db' | 'workspace' | 'journal' | 'queue' | 'routes'>, copy: PublishedCopy) {
    ({ db: this.db, workspace: this.workspace, journal: this.journal, queue: this.queue, routes: this.routes } = parts);
    this.#copy = copy;
    provideWorkers(this.workspace, this);
    this.journal.alongside = (commits, options) => this.#jobsFor(commits, options);
    storeOf(this.workspace).onFiring = async (tx, { kind, session, request }) => {
      // A timer's firing is made by the job that was due.
      if (kind !== 'timer')
        await this.queue.add(tx, this.#job(session, (JSON.parse(request!) as FiringRequest).workflow));
    };
  }

  /**
   * Opens the published version as the one workspace of a core that has none yet. `folder` has this machine's `.env` and
   * what it `has`, which only a worker gives. Closing the core ends it all.
   */
  static async join(core: Core, folder: string, has?: Need[]): Promise<Cluster> {
    const [url, root] = [databaseUrlOf(core.env), realFolder(folder)];
    const db = await Postgres.open(url);
    core.postgres = core.use(() => db);
    const name = decodeURIComponent(new URL(url).pathname).replaceAll(/[^\w-]/g, '') || 'workspace';
    const publications = await Publications.open(db);
    const copy = core.use(() => new PublishedCopy(publications, core.home, name));
    await copy.update();
    const workspace = core.open(copy.folder, { id: sha256(name).slice(0, 12), root, has: has ?? [] });
    const journal = await postgresJournalOf(workspace);
    // The queue reads the firings.
    await db.migrate(AUTOMATION.name, AUTOMATION.postgres);
    const queue = await JobQueue.open(core, db, { supervises: has !== undefined });
    core.use(() => queue);
    const cluster = new Cluster(
      { db, workspace, journal, queue, routes: new Routes(workspace, await configOf(workspace)) },
      copy,
    );
    publications.onPublished(() => void cluster.update().catch(faultLogOf(core)));
    return cluster;
  }

  /** Takes up the latest published version. */
  update(): Promise<void> {
    const { workspace } = this;
    return this.#updates.run('', async () => {
      if (!(await this.#copy.update())) return;
      this.routes = new Routes(workspace, await configOf(workspace));
      log(workspace.core, 'info', 'Took up a published version', { version: this.#copy.publication?.version });
      workspace.changed('files');
    });
  }

  #job(session: string, workflow: string, dueAt?: number): SessionJob {
    return { session, ...this.routes.of(workflow), dueAt };
  }

  /** What an append's own transaction must do, so that no session is ever left with nothing to take it forward. */
  #jobsFor(commits: readonly Commit[], { lease }: AppendOptions): ((tx: Statements) => Promise<void>) | undefined {
    const summary = commits.find(({ summary: { sessionId } }) => sessionId === rootOf(sessionId))?.summary;
    if (!summary || summary.origin === 'import') return undefined;
    const { sessionId: id, workflow } = summary;
    const [isInput, dueAt] = [typeof lease !== 'number', dueTimeOf(summary)];
    if (!isInput && dueAt === undefined) return undefined;
    const hold = this.isJobOf(id) ? this.holding.getStore() : undefined;
    return async (tx) => {
      if (isInput) await (hold ? hold.bind(tx) : this.queue.add(tx, this.#job(id, workflow), 'input'));
      if (dueAt !== undefined) await this.queue.add(tx, this.#job(id, workflow, dueAt));
    };
  }

  /** An id is free again once its session is deleted, and the next session must not find the files of the last. */
  folderOf({ id, createdAt }: Session): string {
    const folder = join(sessionsFolderOf(this.workspace), sha256(`${createdAt} ${id}`).slice(0, 24));
    this.cachedFolders.set(folder, { root: rootOf(id), usedAt: performance.now() });
    return folder;
  }

  isJobOf(root: string): boolean {
    return this.holding.getStore()?.session === root;
  }

  admit(runner: Runner, evidence: readonly string[] = []): void {
    this.holding.getStore()?.admit(runner, evidence);
  }

  async confirmJob({ signal }: Runner): Promise<void> {
    await this.holding.getStore()?.confirm();
    signal.throwIfAborted();
  }

  async outcomeOf(root: string, disposition: Disposition): Promise<Outcome> {
    const { workspace } = this;
    const following = awaitOutcome(workspace, root, { signal: workspace.closing });
    const outcome = await workspace.whileOpen(following).catch(ignoring(['closed']));
    if (outcome) return { ...outcome, disposition };
    throw new SignalboxError('closed', `Session ${root} goes on without this process.`);
  }

  anyHas(need: Need): Promise<boolean> {
    return this.queue.anyWorkerHas(need);
  }

  isAtWork(root: string): Promise<boolean> {
    return this.queue.isAtWork(root);
  }
}
