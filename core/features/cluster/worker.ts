import { setTimeout as sleep } from 'node:timers/promises';
import { storeOf } from '#core/adapters/automation/store.ts';
import { faultLogOf } from '#core/adapters/cluster/faults.ts';
import { HEARTBEAT_MS, type Job, laneOf, type Route } from '#core/adapters/cluster/job-queue.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { isLate } from '../automation/firings.ts';
import { Launcher } from '../automation/launcher.ts';
import { firingOfSchedule } from '../automation/schedules.ts';
import type { Cluster } from './cluster.ts';
import { type HeldJob, Hold } from './hold.ts';

/** Nothing announces that a job has come due, or that it is to be tried again. */
const POLL_MS = 500;
const MAX_BATCH = 64;
/** Under a backlog, how often the other lanes go ahead of the busiest. */
const FAIR_MS = 100;

/** Takes jobs while it has free slots. One loop fetches and finishes them, and one timer shows that it is alive. */
export class Worker implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #launcher: Launcher;
  readonly #logFault: (error: unknown) => void;
  readonly #holds = new Map<string, { hold: Hold; lane: string }>();
  readonly #running = new Set<Promise<void>>();
  readonly #done: Job[] = [];
  /** By lane, the routes that no published workflow has, and that this worker has had to hand on. */
  readonly #handedOn = new Map<string, Route>();
  readonly #heartbeat = setInterval(() => void this.#beat().catch(this.#logFault), HEARTBEAT_MS / 5);
  readonly #loop: Promise<void>;
  #wake = Promise.withResolvers<void>();
  #mayHaveJobs = true;
  #fairAt = 0;
  #isStopping = false;

  constructor(cluster: Cluster) {
    const { workspace, queue, db } = cluster;
    this.#cluster = cluster;
    this.#logFault = faultLogOf(workspace.core);
    this.#launcher = new Launcher(workspace, () => {});
    queue.onAdded((session) => {
      this.#holds
        .get(session ?? '')
        ?.hold.stopIfOvertaken()
        .catch(this.#logFault);
      this.#lookAgain();
    });
    db.onReconnect(() => void Promise.all([this.#beat(), queue.enlist(workspace.machine!.has)]).catch(this.#logFault));
    this.#loop = this.#run();
  }

  /** The database, for people. */
  get place(): string {
    return this.#cluster.db.place;
  }

  async #run(): Promise<void> {
    const poll = setInterval(() => {
      void this.#cluster.queue
        .promoteRetries()
        .catch(this.#logFault)
        .then(() => this.#lookAgain());
    }, POLL_MS);
    while (!this.#isStopping) {
      this.#wake = Promise.withResolvers();
      try {
        await Promise.all([this.#finish(), this.#fill()]);
        await this.#wake.promise;
      } catch (error) {
        this.#logFault(error);
        await sleep(POLL_MS);
      }
    }
    clearInterval(poll);
  }

  #lookAgain(): void {
    this.#mayHaveJobs = true;
    this.#wake.resolve();
  }

  async #finish(): Promise<void> {
    // If this fails, each is tried again, and finds nothing to do.
    if (this.#done.length > 0) await this.#cluster.queue.finish(this.#done.splice(0));
  }

  async #fill(): Promise<void> {
    const { workspace } = this.#cluster;
    const free = (await configOf(workspace)).limits.parallel_sessions - this.#holds.size;
    if (!this.#mayHaveJobs || free <= 0 || slotsOf(workspace).isClosed) return;
    const wanted = Math.min(free, MAX_BATCH);
    this.#mayHaveJobs = false;
    const askedAt = Date.now();
    const jobs = await this.#fetch(wanted);
    if (jobs.length === wanted) this.#lookAgain();
    // A job that was added after a version was published must not run on the one before.
    if (jobs.length > 0) await this.#cluster.update();
    for (const job of jobs) this.#take(job, askedAt);
  }

  async #fetch(wanted: number): Promise<Job[]> {
    const { queue, routes } = this.#cluster;
    const foreign = [...this.#handedOn.values(), ...routes.all].filter((route) => routes.lacking(route)).map(laneOf);
    const lanes = Map.groupBy(this.#holds.values(), ({ lane }) => lane);
    const [busiest] =
      [...lanes].find(([, holds]) => holds.length > wanted && holds.length * 2 > this.#holds.size) ?? [];
    if (busiest === undefined || performance.now() < this.#fairAt) return queue.fetch(wanted, foreign);
    this.#fairAt = performance.now() + FAIR_MS;
    const others = await queue.fetch(wanted, [...foreign, busiest]);
    return others.length === wanted ? others : [...others, ...(await queue.fetch(wanted - others.length, foreign))];
  }

  #take(job: Job, confirmedAt: number): void {
    const { data } = job;
    if ('schedule' in data) return this.#track(this.#fire(data.schedule, job));
    if (this.#cluster.routes.lacking(data)) {
      this.#handedOn.set(laneOf(data), data);
      return this.#track(this.#cluster.queue.handOn(job, data).then(() => []));
    }
    const held: HeldJob = { ...job, data, confirmedAt };
    const earlier = this.#holds.get(data.session)?.hold;
    if (earlier) return earlier.add(held);
    const hold = new Hold(this.#cluster, this.#launcher, data);
    hold.add(held);
    this.#holds.set(data.session, { hold, lane: laneOf(data) });
    this.#track(hold.run(() => this.#holds.delete(data.session)));
  }

  #track(work: Promise<Job[]>): void {
    const running = work
      .then((done) => void this.#done.push(...done))
      .catch(this.#logFault)
      .finally(() => {
        this.#running.delete(running);
        this.#wake.resolve();
      });
    this.#running.add(running);
  }

  /** The firing is named after the job, so a second attempt adds none. */
  async #fire(name: string, job: Job): Promise<Job[]> {
    const { workspace } = this.#cluster;
    const store = storeOf(workspace);
    const schedule = (await configOf(workspace)).schedules[name];
    const dueAt = Number(job.startAfter);
    // While one firing still waits its turn, more would only pile up behind it.
    if (schedule && (await store.countWaiting('schedule', name)) === 0) {
      const occasion = { dueAt, late: isLate(dueAt, Date.now() - 10_000, 0), key: job.id };
      await store.addFirings([firingOfSchedule(workspace, name, schedule, occasion)]);
    }
    return [job];
  }

  async #beat(): Promise<void> {
    const held = [...this.#holds.values()].flatMap(({ hold }) => [...hold.jobs.values()].map((job) => ({ hold, job })));
    const askedAt = Date.now();
    // Cut off or frozen for this long, it may have lost them, and must not go on with a call meanwhile.
    for (const { hold, job } of held) if (askedAt - job.confirmedAt > HEARTBEAT_MS) hold.lose(job);
    const current = held.filter(({ hold, job }) => hold.jobs.has(job.id));
    if (current.length === 0) return;
    const kept = new Set(await this.#cluster.queue.touch(current.map(({ job }) => job)));
    for (const { hold, job } of current) {
      if (kept.has(job.id)) job.confirmedAt = askedAt;
      else if (this.#holds.get(hold.session)?.hold === hold) hold.lose(job);
    }
  }

  /** Stops what still runs, and hands it to the other workers at once. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#isStopping = true;
    this.#wake.resolve();
    slotsOf(this.#cluster.workspace).close();
    await this.#loop;
    const reason = new SignalboxError('interrupted', 'Its worker stopped.');
    // One that was about to start may do so after the first call.
    while (this.#running.size > 0) {
      for (const { hold } of this.#holds.values()) hold.stop(reason);
      await Promise.race([Promise.all(this.#running), sleep(100)]);
    }
    clearInterval(this.#heartbeat);
    await this.#finish().catch(() => {});
  }
}
