import { existsSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { Nap } from '#core/platform/deadlines.ts';
import { failure, type EvalOutcome } from '../execution/outcome.ts';
import { Admission, type AdmissionRules, backendOf, byUrgency } from './admission.ts';
import type { RunLedger, Task } from './ledger.ts';

/** How often progress is saved, and other processes' results and holds are looked at. */
const TICK_MS = 50;
/** How long running evals get to finish before a Run is handed over. Any that do not are started again. */
const DRAIN_MS = 3000;

export interface SchedulerOptions extends AdmissionRules {
  execute(task: Task, signal: AbortSignal): Promise<EvalOutcome>;
  /** Stops all work. */
  stop: AbortSignal;
  /** Asks for the Run to be left in a state that another process can take over. */
  pause?: AbortSignal;
}

/** Carries a prepared Run as far as it can go. */
export class Scheduler {
  readonly #ledger: RunLedger;
  readonly #options: SchedulerOptions;
  readonly #running = new Map<Task, AbortController>();
  readonly #ended: [Task, EvalOutcome][] = [];
  #queue: Task[];
  readonly #idle = new Nap();
  #starting = Promise.resolve();
  #nextSaveAt = performance.now() + TICK_MS;

  constructor(ledger: RunLedger, options: SchedulerOptions) {
    this.#ledger = ledger;
    this.#options = options;
    this.#queue = byUrgency(ledger);
  }

  /** However it ends, nothing that it started is still running. */
  async run(): Promise<'finished' | 'paused' | 'stopped'> {
    const { stop, pause } = this.#options;
    try {
      while (!stop.aborted && !pause?.aborted) {
        const { more, declined } = this.#pass();
        if (declined) break;
        if (!more && !this.#queue.some((task) => this.#holdsRunOpen(task))) return 'finished';
        await (more ? this.#starting.then(() => setImmediate()) : this.#nap());
        this.#tick();
      }
      const deadline = performance.now() + DRAIN_MS;
      while (!stop.aborted && this.#running.size > this.#ended.length && performance.now() < deadline)
        await this.#nap();
      return stop.aborted ? 'stopped' : 'paused';
    } finally {
      for (const control of this.#running.values()) control.abort();
      while (this.#running.size > this.#ended.length) await this.#nap();
      this.#ledger.store.write(() => this.#collect());
    }
  }

  #pass(): { more: boolean; declined: boolean } {
    const ledger = this.#ledger;
    const admitted = ledger.store.write(() => {
      this.#collect();
      this.#queue = this.#queue.filter((task) => this.#review(task));
      if (this.#queue.every(({ phase }) => phase === 'running' || phase === 'sign-off')) return undefined;
      return new Admission(ledger, this.#options, [...this.#running.keys()]).admit(this.#queue);
    });
    for (const task of admitted?.preempt ?? []) this.#running.get(task)?.abort();
    for (const task of admitted?.start ?? []) {
      const control = new AbortController();
      this.#running.set(task, control);
      // One start to a turn of the event loop, since each blocks it for a moment.
      this.#starting = this.#starting.then(() => setImmediate());
      void this.#starting.then(async () => {
        const outcome = await this.#options.execute(task, control.signal);
        this.#ended.push([task, outcome]);
        this.#idle.wake();
      });
    }
    return admitted ?? { more: false, declined: false };
  }

  /** Records the executions that have ended, each in the same transaction as the release of its holds. */
  #collect(): void {
    const ledger = this.#ledger;
    const { store, run } = ledger;
    const { stop } = this.#options;
    for (const [task, outcome] of this.#ended.splice(0)) {
      const interrupted = this.#running.get(task)?.signal.aborted;
      this.#running.delete(task);
      store.releaseHold(task.request.id);
      if (interrupted && !stop.aborted && (!outcome.result || ledger.states.of(task.evaluation).state === 'BLOCKED')) {
        // Withdrawn or preempted. It leaves no record, so whoever joined it takes over.
        ledger.release(task);
        continue;
      }
      if (interrupted && !outcome.result) Object.assign(outcome, failure('CANCELLED', 'The Run was stopped.'));
      ledger.answer(task, store.recordExecution(ledger.startOf(task), outcome, ledger.inputsOf(task)));
      const backend = backendOf(task);
      const refused = !outcome.result && (outcome.errorCode === 'AUTHENTICATION' || outcome.errorCode === 'QUOTA');
      if (backend && refused && !run.stoppedBackends.some((stopped) => stopped.backend === backend)) {
        run.stoppedBackends.push({ backend, errorCode: outcome.errorCode, requestId: task.request.id });
      }
    }
  }

  /** Takes in a settled sign-off, and withdraws work that a failure upstream has made pointless. False once it is done. */
  #review(task: Task): boolean {
    if (task.phase === 'idle' || task.phase === 'gated') return true;
    const ledger = this.#ledger;
    const { executionId, id } = task.request;
    const settled = task.phase === 'sign-off' && ledger.store.findExecution(executionId ?? '');
    if (settled) ledger.answer(task, settled);
    if (task.phase === 'done') return false;
    if (ledger.states.of(task.evaluation).state !== 'BLOCKED') return true;
    if (task.phase === 'sign-off') ledger.store.withdrawFrom(executionId, id);
    if (task.phase === 'running') this.#running.get(task)?.abort();
    else ledger.release(task);
    return true;
  }

  #holdsRunOpen({ activity, phase }: Task): boolean {
    const { session, unattended } = this.#ledger.run;
    if (phase === 'sign-off') return activity !== undefined && !session && !unattended;
    return phase !== 'done' && activity !== undefined;
  }

  #tick(): void {
    const { run, store } = this.#ledger;
    const began = performance.now();
    if (began < this.#nextSaveAt) return;
    // Nobody could ever answer or cancel such a Run, so it would wait for ever.
    const gone = [run.repoPath, store.path].find((path) => !existsSync(path));
    if (gone) throw new Error(`${gone} was moved or deleted during the Run.`);
    this.#ledger.save();
    // A large Run saves less often, so that saving never takes more than a small share of its time.
    this.#nextSaveAt = began + Math.min(1000, Math.max(TICK_MS, 30 * (performance.now() - began)));
  }

  async #nap(): Promise<void> {
    await this.#idle.take(TICK_MS + 1);
    // Lets executions that end together be recorded together.
    await setImmediate();
  }
}
