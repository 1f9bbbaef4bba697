import { canonicalJson } from '#core/domain/basics/json.ts';
import { countsInOwnRunOnly } from '../execution/outcome.ts';
import type { Hold } from '../store/holds.ts';
import { askPerson, isDeferred } from './asking.ts';
import type { RunLedger, Task } from './ledger.ts';

/** Few, so that results come in, and release what waits for them, while a large Run is still starting. */
const STARTS_PER_PASS = 8;

export interface AdmissionRules {
  /** Machine-wide caps on concurrent reviews. */
  backends: Map<string, number>;
  /** Whether this process may take on a task that it would have to wait for. */
  mayWaitFor(task: Task): boolean;
}

export interface Admitted {
  /** They hold what they need, and must now be executed. */
  start: Task[];
  /** Speculative tasks that are in the way of ready ones. */
  preempt: Set<Task>;
  /** Another pass is due at once. */
  more: boolean;
  /** A task was held back by `mayWaitFor`. */
  declined: boolean;
}

/** Orders tasks by the longest chain that waits behind them, then as selected. */
export function byUrgency({ states, tasks }: RunLedger): Task[] {
  const chains = new Map<string, number>();
  for (const evaluation of states.evals.toReversed()) {
    chains.set(
      evaluation.id,
      1 + states.dependentsOf(evaluation).reduce((longest, { id }) => Math.max(longest, chains.get(id) ?? 0), 0),
    );
  }
  return tasks.toSorted((a, b) => (chains.get(b.evaluation.id) ?? 0) - (chains.get(a.evaluation.id) ?? 0));
}

/**
 * One pass over the tasks that have yet to start: each is answered, joined, queued or given its holds. It runs under
 * the store's write lock, so that all of an eval's tags and its slot are taken at once or not at all.
 */
export class Admission {
  readonly #ledger: RunLedger;
  readonly #rules: AdmissionRules;
  readonly #running: Task[];
  readonly #holds: Hold[];
  readonly #admitted: Admitted = { start: [], preempt: new Set(), more: false, declined: false };

  constructor(ledger: RunLedger, rules: AdmissionRules, running: Task[]) {
    this.#ledger = ledger;
    this.#rules = rules;
    this.#running = running;
    this.#holds = ledger.store.liveHolds();
  }

  admit(queue: Task[]): Admitted {
    const ledger = this.#ledger;
    for (const task of queue) if (task.phase === 'joined') this.#follow(task);
    const speculative: Task[] = [];
    for (const task of queue) {
      // A sign-off that was deferred, or a result that was reused, earlier in this pass may have opened its gate.
      if (task.phase === 'gated') ledger.openGates();
      if (task.phase !== 'idle' || (task.activity && this.#isSaturated())) continue;
      const { state } = ledger.states.of(task.evaluation);
      const isHuman = task.evaluation.profile.kind === 'human';
      if (state === 'BLOCKED' || state === 'WAIT_DEPENDENCY') {
        const speculates = state === 'WAIT_DEPENDENCY' && ledger.run.modes.speculate && !isHuman;
        ledger.show(task, speculates ? 'idle' : 'gated');
        if (speculates) speculative.push(task);
      } else if (isHuman) {
        this.#ask(task);
      } else {
        this.#admitReady(task);
      }
    }
    for (const task of speculative) {
      if (this.#admitted.more || this.#admitted.preempt.size > 0) break;
      if (!this.#join(task) && !this.#outOfBudget && !this.#stopOf(task) && !this.#obstacleTo(task)) this.#start(task);
    }
    return this.#admitted;
  }

  /** Whether nothing more can start in this pass, so that what is queued already need not be looked at. */
  #isSaturated(): boolean {
    if (this.#admitted.start.length >= STARTS_PER_PASS) return (this.#admitted.more = true);
    return this.#jobsAreFull && !this.#ledger.run.modes.speculate;
  }

  get #jobsAreFull(): boolean {
    return this.#running.length + this.#admitted.start.length >= (this.#ledger.run.jobs ?? Infinity);
  }

  /** Shares the outcome of a joined execution, unless its owner gave up, died or lacked secrets: then it starts afresh. */
  #follow(task: Task): void {
    const ledger = this.#ledger;
    const id = task.request.executionId ?? '';
    if (this.#holds.some((hold) => hold.id === id)) return;
    const execution = ledger.store.findExecution(id);
    if (execution && execution.errorCode !== 'CANCELLED' && !countsInOwnRunOnly(execution))
      ledger.answer(task, execution);
    else ledger.release(task);
  }

  #ask(task: Task): void {
    const ledger = this.#ledger;
    if (!ledger.reuse(task)) {
      if (!isDeferred(ledger, task) && this.#declines(task)) return;
      askPerson(ledger, task);
    }
    this.#admitted.more = true;
  }

  #admitReady(task: Task): void {
    const ledger = this.#ledger;
    if (this.#admitted.start.length >= STARTS_PER_PASS) {
      this.#admitted.more = true;
      ledger.show(task, 'idle', 'QUEUED', task.activity?.reason);
      return;
    }
    if (this.#join(task)) return;
    const stop = this.#stopOf(task);
    if (stop || this.#outOfBudget) {
      this.#admitted.more = true;
      if (ledger.reuse(task)) return;
      if (stop)
        ledger.refuse(
          task,
          'BACKEND_STOPPED',
          `Not started: the backend "${stop.backend}" gave ${stop.errorCode} in ${stop.requestId}.`,
        );
      else
        ledger.show(task, 'done', 'BUDGET_EXHAUSTED', `The Run may start only ${ledger.run.maxExecutions} executions.`);
      return;
    }
    const obstacle = this.#obstacleTo(task);
    if (!obstacle) return this.#start(task);
    ledger.show(task, 'idle', 'QUEUED', obstacle.reason);
    if (!ledger.run.modes.speculate) return;
    const { preempt } = this.#admitted;
    const speculating = this.#running.filter((other) => ledger.states.of(other.evaluation).state === 'WAIT_DEPENDENCY');
    const victim = speculating.findLast((other) => obstacle.isHeldBy(other.request.id) && !preempt.has(other));
    if (victim) preempt.add(victim);
  }

  #join(task: Task): boolean {
    const { key, requestedProfile } = task.request;
    if (task.fresh || key === null) return false;
    const leader = this.#holds.find((hold) => hold.key === key && hold.profile === canonicalJson(requestedProfile));
    if (!leader) return false;
    this.#ledger.attach(task, leader);
    this.#ledger.show(task, 'joined', 'QUEUED', `Joined the execution of ${leader.evalId} in ${leader.runId}.`);
    return true;
  }

  get #outOfBudget(): boolean {
    const { executionsStarted, maxExecutions } = this.#ledger.run;
    return maxExecutions !== null && executionsStarted >= maxExecutions;
  }

  #stopOf(task: Task): RunLedger['run']['stoppedBackends'][number] | undefined {
    return this.#ledger.run.stoppedBackends.find(({ backend }) => backend === backendOf(task));
  }

  #obstacleTo(task: Task): { reason: string; isHeldBy(id: string): boolean } | undefined {
    const { mutex } = task.evaluation;
    const rival = mutex.length > 0 ? this.#holds.find((hold) => tagsConflict(mutex, hold.mutex)) : undefined;
    if (rival) {
      return {
        reason: `Waiting for mutex ${rival.mutex.join(', ')}, held by ${rival.evalId} in ${rival.runId}.`,
        isHeldBy: (id) => id === rival.id,
      };
    }
    const backend = backendOf(task);
    const users = backend === undefined ? [] : this.#holds.filter((hold) => hold.backend === backend);
    if (users.length >= (this.#rules.backends.get(backend ?? '') ?? Infinity)) {
      return {
        reason: `Waiting for a slot of the backend "${backend}".`,
        isHeldBy: (id) => users.some((hold) => hold.id === id),
      };
    }
    return this.#jobsAreFull ? { reason: 'Waiting for a job slot.', isHeldBy: () => true } : undefined;
  }

  #start(task: Task): void {
    const ledger = this.#ledger;
    // Another process may have finished the same work since the Run was prepared.
    if (ledger.reuse(task) || this.#admitted.start.length >= STARTS_PER_PASS) {
      this.#admitted.more = true;
      return;
    }
    if (this.#declines(task)) return;
    const { id, runId, evalId, key, requestedProfile } = task.request;
    const hold = {
      id,
      runId,
      evalId,
      key,
      profile: canonicalJson(requestedProfile),
      mutex: task.evaluation.mutex,
      backend: backendOf(task),
    };
    ledger.store.takeHold(hold);
    this.#holds.push(hold);
    ledger.run.executionsStarted++;
    ledger.attach(task, hold);
    ledger.show(task, 'running', 'RUNNING');
    this.#admitted.start.push(task);
  }

  #declines(task: Task): boolean {
    this.#admitted.declined ||= !this.#rules.mayWaitFor(task);
    if (this.#admitted.declined) this.#ledger.show(task, 'idle', 'QUEUED');
    return this.#admitted.declined;
  }
}

export function backendOf({ evaluation: { profile } }: Task): string | undefined {
  return profile.kind === 'agent' ? profile.backend : undefined;
}

/** Two tags conflict when they are equal, or one is an ancestor of the other. */
function tagsConflict(ours: string[], theirs: string[]): boolean {
  return ours.some((a) => theirs.some((b) => `${a}:`.startsWith(`${b}:`) || `${b}:`.startsWith(`${a}:`)));
}
