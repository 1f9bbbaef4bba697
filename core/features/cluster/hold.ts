import { storeOf } from '#core/adapters/automation/store.ts';
import { HEARTBEAT_MS, type Job, type Route, type SessionJob, takenOver } from '#core/adapters/cluster/job-queue.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import { hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { approvalsOn } from '#core/domain/session/approvals.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { isFinished } from '#core/domain/session/session.ts';
import { resume } from '#core/engine/inputs/lifecycle.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import type { Runner } from '#core/engine/session/runner.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { isOccupied, type Launcher } from '../automation/launcher.ts';
import { fireDueTimers, timerOf } from '../automation/timers.ts';
import type { Cluster } from './cluster.ts';

const LONGEST_WAIT_MS = 300_000;

export type HeldJob = Job & {
  data: SessionJob;
  /** When this worker last asked for it and got it, by the wall clock, which also runs while a machine is suspended. */
  confirmedAt: number;
};

/** A worker's jobs for one session. Each asks the same, so they are done as one: all that the session needs now. */
export class Hold {
  readonly session: string;
  readonly jobs: Map<string, HeldJob> = new Map();
  readonly #cluster: Cluster;
  readonly #launcher: Launcher;
  /** The jobs that have had the lease. The last one has it, if any does. */
  readonly #driven: HeldJob[] = [];
  #route: Route;
  #hasNews = false;

  constructor(cluster: Cluster, launcher: Launcher, { session, workflow, needs }: SessionJob) {
    this.#cluster = cluster;
    this.#launcher = launcher;
    this.session = session;
    this.#route = { workflow, needs };
  }

  add(job: HeldJob): void {
    const earlierAttempt = this.jobs.get(job.id);
    if (earlierAttempt) this.lose(earlierAttempt);
    this.jobs.set(job.id, job);
    this.#hasNews = true;
  }

  /** Another worker may have it by now. */
  lose(job: HeldJob): void {
    if (this.jobs.get(job.id) === job) this.jobs.delete(job.id);
    if (job === this.#driven.at(-1)) this.stop(takenOver(this.session));
  }

  stop(reason: Error): void {
    void sessionsOf(this.#cluster.workspace).stop(this.session, reason);
  }

  /** Stops work that a later input, such as a cancellation, has overtaken. It could commit nothing more. */
  async stopIfOvertaken(): Promise<void> {
    const driven = this.#driven.at(-1);
    const own = await this.#cluster.queue.jobOf(this.session);
    if (driven && driven === this.#driven.at(-1) && own !== driven.id) this.stop(takenOver(this.session));
  }

  async bind(tx: Statements, own?: HeldJob): Promise<void> {
    const job = own ?? this.jobs.values().next().value;
    if (!job) throw takenOver(this.session);
    await this.#cluster.queue.bind(tx, this.session, job, own !== undefined);
    this.#driven.push(job);
  }

  async confirm(): Promise<void> {
    const job = this.#driven.at(-1);
    if (!job || Math.abs(Date.now() - job.confirmedAt) < HEARTBEAT_MS / 2) return;
    if ((await this.#cluster.queue.touch([job])).length === 0) this.lose(job);
  }

  /** The job was routed by the published workflow. An open turn may have begun on another, and evidence may be anywhere. */
  admit(runner: Runner, evidence: readonly string[]): void {
    const { routes } = this.#cluster;
    const { session, sources, root } = runner;
    const approved = approvalsOn(session.route).flatMap((approval) => approval.evidence ?? []);
    const paths = [...evidence, ...approved.map(({ path }) => path)];
    const needs = new Set([...this.#route.needs, ...routes.ofPinned(sources), ...routes.ofPaths(paths)]);
    this.#route = { workflow: root.session.workflow, needs: routes.local.filter((need) => needs.has(need)) };
    const lacking = routes.lacking(this.#route);
    if (lacking) throw new SignalboxError('elsewhere', `Session ${session.id} needs ${lacking}.`);
  }

  /** Calls `letGo` at the moment from which it takes no more jobs. Gives those that are done. */
  async run(letGo: () => void): Promise<HeldJob[]> {
    try {
      while (this.#hasNews) {
        this.#hasNews = false;
        await this.#cluster.holding.run(this, () => this.#work());
      }
      letGo();
      return [...this.jobs.values()];
    } catch (error) {
      letGo();
      return this.#handOn(error);
    }
  }

  async #work(): Promise<void> {
    const { workspace } = this.#cluster;
    let last: { firing?: string; trouble?: string } = {};
    while (this.jobs.size > 0) {
      slotsOf(workspace).throwIfClosed();
      const summary = await findSummary(workspace, this.session);
      const own = summary && !isFinished(summary.status) ? await this.#ownJob() : undefined;
      if (own && !this.#driven.includes(own)) {
        last = { trouble: await this.#takeOver(own) };
      } else if (own && (summary?.status === 'running' || last.trouble)) {
        // One that is parked may still owe an answer.
        throw new Error(last.trouble ?? 'It stopped before it had parked or finished.');
      } else if (summary?.status === 'running') {
        return;
      } else if (summary?.status === 'failed' && (summary.stop?.retryAt ?? Infinity) <= this.#now) {
        last = { trouble: await troubleOf(async () => (await resume(workspace, this.session)).outcome) };
        if ((await findSummary(workspace, this.session))?.updatedAt === summary.updatedAt)
          throw new Error(last.trouble);
      } else {
        const firing = await this.#nextFiring(summary);
        if (!firing) return;
        if (firing === last.firing) throw new Error(last.trouble ?? 'The session could not take its next firing.');
        last = { firing, trouble: await this.#launcher.launchNow(firing) };
      }
    }
  }

  /** The database has said that these jobs are due, whatever this machine's clock says. */
  get #now(): number {
    return Math.max(Date.now(), ...this.jobs.values().map(({ data }) => data.dueAt ?? 0));
  }

  async #ownJob(): Promise<HeldJob | undefined> {
    return this.jobs.get((await this.#cluster.queue.jobOf(this.session)) ?? '');
  }

  #takeOver(job: HeldJob): Promise<string | undefined> {
    const { workspace, db, journal } = this.#cluster;
    const claim = (): Promise<number> =>
      db.transaction(async (tx) => {
        await this.bind(tx, job);
        return journal.beginEpoch(tx, this.session);
      });
    const wasInterrupted = job.retryCount > 0;
    return troubleOf(async () => {
      try {
        await (
          await sessionsOf(workspace).takeOver(this.session, claim, wasInterrupted)
        )?.outcome;
      } finally {
        // It is never tried twice, even if it did not get the lease.
        if (!this.#driven.includes(job)) this.#driven.push(job);
      }
    });
  }

  async #nextFiring(summary?: Summary): Promise<string | undefined> {
    const { workspace } = this.#cluster;
    if (isOccupied(summary)) return undefined;
    const timer = summary && timerOf(summary);
    if (timer && timer.dueAt <= this.#now) await fireDueTimers(workspace, [timer], this.#now, 0);
    return (await storeOf(workspace).nextWaiting(this.session))?.id;
  }

  /** Leaves the work to a new job: at once if another worker can do it, and else ever later. */
  async #handOn(error: unknown): Promise<HeldJob[]> {
    const { workspace, queue, routes } = this.#cluster;
    const job = (await this.#ownJob()) ?? this.jobs.values().next().value;
    if (!job) return [];
    const isSetback = !slotsOf(workspace).isClosed && !routes.lacking(this.#route);
    const count = (job.data.setback?.count ?? 0) + 1;
    const setback = isSetback ? { reason: redactorOf(workspace)(messageOf(error)), count } : undefined;
    const dueAt = this.#now + (setback ? Math.min(1000 * (2 ** (count - 1) - 1), LONGEST_WAIT_MS) : 0);
    await queue.handOn(job, { session: this.session, ...this.#route, dueAt, setback });
    return [...this.jobs.values()].filter((other) => other !== job);
  }
}

/** The journal tells what is left to do afterwards, so a failure is only kept to say why. */
function troubleOf(work: () => Promise<unknown>): Promise<string | undefined> {
  return work().then(
    () => undefined,
    (error: unknown) => (hasCode(error, ['closed']) ? Promise.reject(error) : messageOf(error)),
  );
}
