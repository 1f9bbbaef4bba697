import { canonicalJson } from '#core/domain/basics/json.ts';
import { pace } from '#core/platform/pace.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Eval } from '../declarations/model.ts';
import type { ErrorCode, EvalOutcome } from '../execution/outcome.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import type { Fingerprints } from '../fingerprint/fingerprinter.ts';
import { evalDefHash, subjectOf } from '../fingerprint/keys.ts';
import type { RunPlan } from '../project/selection.ts';
import { type Standing, States } from '../project/states.ts';
import type { Snapshot } from '../store/caches.ts';
import type { Execution, ExecutionInputs, ExecutionStart } from '../store/executions.ts';
import {
  answerFrom,
  awaitsPerson,
  type RequestRecord,
  type RunDetails,
  type RunRecord,
  type RunStatus,
  totalsOf,
  type RunValidation,
} from '../store/records.ts';
import type { Store } from '../store/verification-store.ts';
import type { OwnedRun } from './submit.ts';

type Activity = 'QUEUED' | 'RUNNING' | 'WAITING_HUMAN' | 'BUDGET_EXHAUSTED';

/** A request, and how far it has come. */
export interface Task {
  readonly evaluation: Eval;
  readonly request: RequestRecord;
  /** `--force` applies: it neither reuses nor joins. */
  readonly fresh: boolean;
  /** A `gated` task waits for its state to change. An `idle` one is looked at in every pass. */
  phase: 'idle' | 'gated' | 'running' | 'joined' | 'sign-off' | 'done';
  /** Shown in place of the eval's effective state. */
  activity?: { status: Activity; reason?: string };
  /** The standing that was last saved. Unset when the request has changed since. */
  saved?: Standing;
}

/** The books of one Run: what each request has come to, and the states and outcome that follow. It decides nothing. */
export class RunLedger {
  readonly store: Store;
  readonly run: RunRecord;
  readonly plan: RunPlan;
  readonly states: States;
  readonly tasks: Task[];
  readonly #taskOf: Map<Eval, Task>;
  readonly #fingerprints: Fingerprints;
  readonly #evidence: NonNullable<RunDetails['evidence']> = {};
  readonly #skipped: Eval[] = [];
  readonly #reused: string[] = [];

  constructor(store: Store, { run, requests, plan }: OwnedRun, fingerprints: Fingerprints) {
    this.store = store;
    this.run = run;
    this.plan = plan;
    this.states = new States(plan.project, plan.closure, run.modes.speculate);
    this.#fingerprints = fingerprints;
    this.tasks = plan.included.flatMap((evaluation, index): Task[] => {
      const request = requests[index];
      return request
        ? [{ evaluation, request, fresh: run.force && plan.selected.has(evaluation.id), phase: 'idle' }]
        : [];
    });
    this.#taskOf = new Map(this.tasks.map((task) => [task.evaluation, task]));
  }

  /** Makes idle again each gated task whose state has changed. */
  openGates(): void {
    for (const evaluation of this.states.takeChanged()) {
      const task = this.#taskOf.get(evaluation);
      if (task?.phase === 'gated') this.show(task, 'idle');
    }
  }

  /** Gives each request its key, and takes in what is known already: the team's verdicts, stored ones, and an earlier owner's progress. */
  async open(shared?: ReadonlyMap<Eval, EvalOutcome>): Promise<void> {
    const { store, plan, run } = this;
    for (const task of this.tasks) {
      const { request, evaluation } = task;
      Object.assign(request, subjectOf(plan.project, evaluation, request.evalDefHash, this.#fingerprints));
      request.key ??= this.#sessionKey(task);
      const isSettled = this.#resume(task) || this.#takeIn(task, shared?.get(evaluation)) || this.reuse(task);
      if (!isSettled && run.reuseOnly?.includes(evaluation.profile.kind)) {
        this.#skipped.push(evaluation);
        this.states.record(evaluation, 'STALE');
        this.show(task, 'done');
      }
      await pace();
    }
    const requested = new Set(plan.included);
    for (const evaluation of this.states.evals.filter((other) => !requested.has(other))) {
      const record = store.findRecord(
        subjectOf(plan.project, evaluation, evalDefHash(evaluation), this.#fingerprints).key,
      );
      if (record && !shared?.has(evaluation))
        this.#evidence[evaluation.id] = { status: record.status, runId: record.runId, requestId: record.id };
      this.states.record(
        evaluation,
        shared?.get(evaluation)?.result?.verdict ??
          record?.status ??
          (store.lastAttempt(run.repoPath, evaluation.id) ? 'STALE' : 'UNREVIEWED'),
      );
      await pace();
    }
  }

  /**
   * A sign-off without a key would count only in its own Run, but a session comes back for it in the next. So it gets a
   * key of that session's own, which lapses once it changes a file or one of its Runs has reached a verdict.
   */
  #sessionKey({ evaluation, request }: Task): string | null {
    const { session, sessionDigest, repoPath } = this.run;
    if (!session || evaluation.profile.kind !== 'human') return null;
    const round = this.store.roundsOf(repoPath, session.sessionId);
    const subject = [evaluation.id, request.evalDefHash, request.fingerprints];
    return sha256(canonicalJson([repoPath, session, sessionDigest, round, subject]));
  }

  #resume(task: Task): boolean {
    const { request } = task;
    if (awaitsPerson(request)) {
      this.awaitSignOff(task, request.status === 'DEFERRED');
    } else if (request.completedAt === null) {
      this.release(task);
    } else {
      const execution = this.store.findExecution(request.executionId ?? '');
      this.states.record(task.evaluation, execution?.status ?? 'ERROR');
      this.show(task, 'done');
    }
    return task.phase !== 'idle';
  }

  /** Keeps a verdict of the team's as this request's own execution, so that it also holds with no network. */
  #takeIn(task: Task, outcome?: EvalOutcome): boolean {
    if (!outcome) return false;
    const { store } = this;
    store.write(() => {
      store.settleUnder(task.request.key, outcome);
      // An earlier owner of the Run may have come this far.
      const kept = store.findExecution(task.request.id);
      this.answer(task, kept ?? store.recordExecution(this.startOf(task), outcome, this.inputsOf(task)));
    });
    return true;
  }

  /** Answers the request from the store, if it may be and can be. */
  reuse(task: Task): boolean {
    const record = task.fresh ? undefined : this.store.findRecord(task.request.key);
    if (!record) return false;
    this.#reused.push(record.id);
    task.request.source = { runId: record.runId, requestId: record.id, kind: 'cache' };
    this.answer(task, record);
    return true;
  }

  answer(task: Task, execution: Execution): void {
    Object.assign(task.request, answerFrom(execution), { completedAt: new Date().toISOString() });
    this.states.record(task.evaluation, execution.status);
    this.show(task, 'done');
  }

  /** Ends a request that was never executed. */
  refuse(task: Task, errorCode: ErrorCode, error: string): void {
    Object.assign(task.request, { errorCode, error, completedAt: new Date().toISOString() });
    this.states.record(task.evaluation, 'ERROR');
    this.show(task, 'done');
  }

  /** Ties a request to an execution that is under way: its own, or another's that it joins. */
  attach({ request }: Task, { id, runId }: { id: string; runId: string }): void {
    request.executionId = id;
    request.source = id === request.id ? null : { runId, requestId: id, kind: 'joined' };
    request.startedAt = new Date().toISOString();
  }

  /** Unties it again, to be admitted anew. */
  release(task: Task): void {
    Object.assign(task.request, { executionId: null, source: null, startedAt: null });
    this.show(task, 'idle');
  }

  awaitSignOff(task: Task, deferred: boolean): void {
    if (deferred) this.states.record(task.evaluation, 'DEFERRED');
    this.show(task, 'sign-off', deferred ? undefined : 'WAITING_HUMAN');
  }

  show(task: Task, phase: Task['phase'], status?: Activity, reason?: string): void {
    if (task.phase === phase && task.activity?.status === status && task.activity?.reason === reason) return;
    task.phase = phase;
    task.activity = status && { status, reason };
    task.saved = undefined;
  }

  startOf({ request }: Task): ExecutionStart {
    const { id, runId, evalId, evalDefHash: hash, key, requestedProfile: profile, startedAt } = request;
    return {
      id,
      runId,
      repoPath: this.run.repoPath,
      evalId,
      evalDefHash: hash,
      key,
      profile,
      startedAt: startedAt ?? new Date().toISOString(),
    };
  }

  inputsOf({ request: { target, fingerprints, namedFiles } }: Task): ExecutionInputs {
    const snapshotOf = (name: string): Snapshot | undefined => this.#fingerprints.get(name)?.snapshot;
    const own = snapshotOf(target);
    // Any other input tells of its changes itself, through its own evals.
    const bases = Object.keys(fingerprints).flatMap((name) => {
      const snapshot = this.plan.project.artifacts.get(name)?.evals.length === 0 && snapshotOf(name);
      return snapshot ? [[name, manifestOf(snapshot)]] : [];
    });
    return { fingerprints, namedFiles, files: own && manifestOf(own), inputFiles: Object.fromEntries(bases) };
  }

  /** Says why a running eval stands still, or with no reason that it has gone on. */
  explainWait(task: Task, reason?: string): void {
    if (!task.activity || task.activity.reason === reason) return;
    task.activity.reason = reason;
    task.saved = undefined;
  }

  /** Saves the requests that have changed. */
  save(tasks = this.tasks): void {
    const changed = tasks.filter((task) => task.saved !== this.states.of(task.evaluation));
    if (changed.length === 0) return;
    this.store.write(() => {
      for (const task of changed) {
        const { request, activity } = task;
        const standing = (task.saved = this.states.of(task.evaluation));
        request.status = activity?.status ?? standing.state;
        request.blockedBy = activity ? [] : standing.blockedBy;
        request.blockedReason = activity ? (activity.reason ?? null) : standing.reason;
        this.store.saveRequest(request);
      }
      this.store.noteReuse(this.#reused.splice(0));
      this.#saveRun();
    });
  }

  /** Saves all that another process needs to go on with the Run. */
  suspend(): void {
    const fingerprints = Object.fromEntries([...this.#fingerprints].map(([name, { value }]) => [name, value ?? null]));
    this.store.write(() => {
      this.save();
      this.#saveRun();
      this.store.saveDetails(this.run.id, { fingerprints });
    });
  }

  finish(): void {
    const { store, run } = this;
    store.write(() => {
      this.save();
      const validation = this.#validation();
      run.status = this.#outcome(validation);
      run.completedAt = new Date().toISOString();
      const errors = this.tasks.flatMap(({ request }) => (request.status === 'ERROR' ? request : []));
      if (errors.length > 0 && errors.every(({ errorCode }) => errorCode === 'SUPERSEDED'))
        run.errorCode = 'SUPERSEDED';
      this.#saveRun();
      store.saveDetails(run.id, { evidence: this.#evidence, validation });
      if (run.summary.executed.total > 0) store.evictRecords();
    });
  }

  #saveRun(): void {
    const requests = this.tasks.map(({ request }) => request);
    this.store.saveRun(Object.assign(this.run, totalsOf(this.run.createdAt, requests)));
  }

  #validation(): RunValidation {
    const artifacts = this.states.artifacts();
    return {
      satisfied: artifacts.every(({ satisfied }) => satisfied),
      obligations: artifacts.filter(({ met }) => !met).map(({ artifact }) => artifact.name),
      artifacts: artifacts.map(({ artifact: { name }, state, passed, total, satisfied }) => ({
        id: name,
        status: state === 'WAIT_DEPENDENCY' ? 'WAIT' : state,
        passed,
        total,
        satisfied,
        fingerprint: this.#fingerprints.get(name)?.value,
      })),
      evals: artifacts
        .flatMap(({ artifact }) => artifact.evals)
        .map((evaluation) => {
          const { state, blockedBy } = this.states.of(evaluation);
          return { id: evaluation.id, status: state, blockedBy };
        }),
    };
  }

  #outcome({ satisfied, evals }: RunValidation): RunStatus {
    const any = (status: Activity): boolean => this.tasks.some(({ activity }) => activity?.status === status);
    const states = new Set(evals.map(({ status }) => status));
    if (any('BUDGET_EXHAUSTED') || this.#skipped.some((skipped) => this.states.of(skipped).state === 'STALE'))
      return 'INCOMPLETE';
    if (states.has('ERROR')) return 'ERROR';
    if (states.has('RED')) return 'RED';
    if (satisfied) return 'GREEN';
    const artifacts = [...this.plan.project.artifacts.values()].filter(({ name }) => this.plan.closure.has(name));
    if (artifacts.some(({ basis, evals: own }) => !basis && own.length === 0)) return 'INCOMPLETE';
    const asked = new Set(this.tasks.flatMap(({ phase, evaluation }) => (phase === 'sign-off' ? evaluation.id : [])));
    const onlySignOffs = evals.every(
      ({ id, status }) => asked.has(id) || (status !== 'STALE' && status !== 'UNREVIEWED'),
    );
    return onlySignOffs ? 'SIGNOFFS_PENDING' : 'INCOMPLETE';
  }
}
