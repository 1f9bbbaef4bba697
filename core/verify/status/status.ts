import { pace } from '#core/platform/pace.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { ArtifactKind, Eval, EvalKind } from '../declarations/model.ts';
import { listBriefly } from '../fingerprint/differences.ts';
import { Fingerprinter, type Fingerprints } from '../fingerprint/fingerprinter.ts';
import { projectToFingerprint } from '../fingerprint/read-project.ts';
import { type RunPlan, planOf, type PlanOptions } from '../project/selection.ts';
import { type ArtifactState, type EvalState, States } from '../project/states.ts';
import type { SharedOutcome } from '../remote/look-up.ts';
import { mayHaveRemote } from '../remote/open.ts';
import { storeFor } from '../store/announcer.ts';
import type { Execution } from '../store/executions.ts';
import type { Subject } from '../store/records.ts';
import type { Store } from '../store/verification-store.ts';
import { type Changes, History, type Known } from './history.ts';

/** `status` says PASS for GREEN. */
type Shown<State> = Exclude<State, 'GREEN'> | 'PASS';

export interface EvalStatus extends Subject {
  id: string;
  target: string;
  title: string;
  kind: EvalKind;
  selected: boolean;
  included: boolean;
  state: Shown<EvalState> | 'WAITING_HUMAN';
  /** What a plain `verify` would do. */
  action: 'reuse' | 'blocked' | 'wait' | 'execute';
  reason: string;
  blockedBy: string[];
  evalDefHash: string;
  /** The execution whose verdict holds now, or else the latest attempt. */
  last?: Pick<Execution, 'runId' | 'status' | 'errorCode' | 'error' | 'completedAt' | 'durationMs' | 'usage'> & {
    requestId: string;
  };
  /** The request that is executing the same key, or waiting for a person. */
  pending?: { runId: string; requestId: string };
  changes?: Changes;
}

export interface ArtifactStatus {
  id: string;
  kind: ArtifactKind;
  path: string;
  declaration: string;
  tags: string[];
  state: Shown<ArtifactState>;
  passed: number;
  total: number;
  satisfied: boolean;
  /** Why it has no fingerprint just now. Nothing that covers it can be reused. */
  problem?: string;
  /** All of its files are left out of its fingerprint. Nothing that covers it is reused. */
  allLeftOut?: true;
}

export interface ProjectStatus {
  satisfied: boolean;
  /** The Artifacts that do not meet their own obligation. */
  obligations: string[];
  artifacts: ArtifactStatus[];
  evals: EvalStatus[];
  /** The actions are counted over the included evals. */
  counts: Record<'artifacts' | 'evals' | EvalStatus['action'], number>;
}

export interface StatusOptions extends PlanOptions {
  force?: boolean;
  fingerprintJobs?: number;
  /** Throw when a fingerprint cannot be had, as `verify` would fail, instead of reporting it as a `problem`. */
  strict?: boolean;
  /** Gives fingerprint scripts the whole environment. For a person's request, never for a workflow session's. */
  withSecrets?: boolean;
}

/** Reads the declarations and the files as they are now. It runs fingerprint scripts but no eval, and records no Run. */
export async function currentStatus(workspace: Workspace, options: StatusOptions): Promise<ProjectStatus> {
  const { project, hints } = await projectToFingerprint(workspace);
  const plan = planOf(project, options);
  const env = options.withSecrets
    ? undefined
    : (await import('../execution/secrets.ts')).environmentWithoutSecrets(workspace);
  const fingerprinter = new Fingerprinter(workspace, plan.project, { env, jobs: options.fingerprintJobs, hints });
  const fingerprints = await (options.strict
    ? fingerprinter.require(plan.closure)
    : fingerprinter.survey(plan.closure));
  const shared =
    !options.force && mayHaveRemote(workspace.core) ? await lookUp(workspace, plan, fingerprints) : undefined;
  return statusOf(workspace, plan, fingerprints, options.force, shared);
}

async function lookUp(
  workspace: Workspace,
  { project, closure }: RunPlan,
  current: Fingerprints,
): Promise<Map<Eval, SharedOutcome> | undefined> {
  const { core } = workspace;
  const client = (await import('../remote/login.ts')).clientOf(core);
  const { SharedVerdicts } = await import('../remote/look-up.ts');
  const verdicts = client && new SharedVerdicts(core, client, (warning) => core.host.onNotice?.(workspace, warning));
  return verdicts?.lookUp(project, new States(project, closure).evals, current);
}

export async function statusOf(
  workspace: Workspace,
  plan: RunPlan,
  fingerprints: Fingerprints,
  force = false,
  shared?: ReadonlyMap<Eval, SharedOutcome>,
): Promise<ProjectStatus> {
  const store = storeFor(workspace);
  const { project, selected } = plan;
  const states = new States(project, plan.closure);
  const included = new Set(plan.included);
  const pending = pendingIn(store, project.root);
  const history = new History(store, project, fingerprints);

  const findings = new Map<Eval, Finding>();
  for (const evaluation of states.evals) {
    const { defHash, subject, last, changes, ...own } = history.of(evaluation);
    const theirs = shared?.get(evaluation);
    const record = theirs ? { status: theirs.result.verdict, ...theirs.shared, shared: theirs.shared } : own.record;
    const forced = force && selected.has(evaluation.id);
    const waiting = record && !forced ? undefined : pending.get(subject.key ?? evaluation.id);
    findings.set(evaluation, {
      defHash,
      subject,
      verdict: forced ? undefined : record,
      last,
      changes: theirs ? undefined : changes,
      waiting,
      forced,
    });
    states.record(evaluation, (!forced && record?.status) || (last ? 'STALE' : 'UNREVIEWED'));
    await pace();
  }

  const standings = states.artifacts();
  const evals = standings
    .flatMap(({ artifact }) => artifact.evals)
    .map((evaluation): EvalStatus => {
      const { id, target, title, profile } = evaluation;
      const finding = findings.get(evaluation) as Finding;
      const { subject, last, changes, waiting } = finding;
      const { state, blockedBy, reason } = states.of(evaluation);
      const action = actionOf(finding, state);
      return {
        id,
        target,
        title,
        kind: profile.kind,
        selected: selected.has(id),
        included: included.has(evaluation),
        state: waiting && profile.kind === 'human' && reason === null ? 'WAITING_HUMAN' : shown(state),
        action,
        reason: reason ?? explain(finding, profile.kind, fingerprints),
        blockedBy,
        evalDefHash: finding.defHash,
        ...subject,
        last: last && brief(last),
        pending: waiting,
        changes,
      };
    });
  const counts = { artifacts: standings.length, evals: evals.length, execute: 0, reuse: 0, wait: 0, blocked: 0 };
  for (const { action } of evals.filter((evaluation) => evaluation.included)) counts[action]++;
  return {
    satisfied: standings.every(({ satisfied }) => satisfied),
    obligations: standings.filter(({ met }) => !met).map(({ artifact }) => artifact.name),
    artifacts: standings.map(
      ({ artifact: { name, kind, path, declaration, tags }, state, passed, total, satisfied }) => {
        const { problem, allLeftOut } = fingerprints.get(name) ?? {};
        const lacks = { problem, allLeftOut: allLeftOut || undefined };
        return { id: name, kind, path, declaration, tags, state: shown(state), passed, total, satisfied, ...lacks };
      },
    ),
    evals,
    counts,
  };
}

interface Finding extends Omit<Known, 'record'> {
  forced: boolean;
  verdict?: Pick<Execution, 'status' | 'runId' | 'shared'>;
  waiting?: EvalStatus['pending'];
}

/** What is under way, by key or, where there is none, by eval id. */
function pendingIn(store: Store, root: string): Map<string, EvalStatus['pending']> {
  const pending = new Map<string, EvalStatus['pending']>();
  for (const { key, id, runId } of store.liveHolds()) if (key !== null) pending.set(key, { runId, requestId: id });
  for (const {
    start,
    askers: [asker],
  } of store.openSignOffs(root)) {
    const request = asker && { runId: asker.runId, requestId: asker.requestId };
    pending.set(start.key ?? start.evalId, request).set(start.evalId, request);
  }
  return pending;
}

function shown<State extends string>(state: State): Shown<State> {
  return (state === 'GREEN' ? 'PASS' : state) as Shown<State>;
}

function brief({ id, runId, status, errorCode, error, completedAt, durationMs, usage }: Execution): EvalStatus['last'] {
  return { requestId: id, runId, status, errorCode, error, completedAt, durationMs, usage };
}

function actionOf({ verdict, waiting, forced, subject }: Finding, state: EvalState): EvalStatus['action'] {
  if (verdict) return 'reuse';
  if (state === 'BLOCKED') return 'blocked';
  return state === 'WAIT_DEPENDENCY' || (waiting && !forced && subject.key !== null) ? 'wait' : 'execute';
}

function explain(
  { verdict, forced, waiting, subject, last, changes, defHash }: Finding,
  kind: EvalKind,
  current: Fingerprints,
): string {
  if (verdict?.shared) return `${verdict.status} in the team store (${verdict.shared.madeBy}) holds.`;
  if (verdict) return `${verdict.status} in ${verdict.runId} still holds.`;
  if (forced) return 'Forced to execute again.';
  if (waiting)
    return kind === 'human' ? `Waiting for a person in ${waiting.requestId}.` : `Running in ${waiting.runId}.`;
  const unhashed = Object.keys(subject.fingerprints).find((name) => current.get(name)?.allLeftOut);
  if (unhashed)
    return `Every file of ${unhashed} is ignored, so no result is reused. Name those that count in its fingerprint.files.`;
  if (last?.rewrote)
    return `Its command names a file that changed while it ran (${listBriefly(last.rewrote)}), so that result is not reused.`;
  if (subject.key === null) return 'An Artifact in its scope has no fingerprint, so no result is reused.';
  if (last?.errorCode && last.key === subject.key) return `The last attempt gave ${last.errorCode}: ${last.error}`;
  if (last?.lackedSecrets && last.key === subject.key)
    return 'RED for a workflow session, whose commands get no secrets.';
  if (changes) return changes.summary;
  if (!last) return 'Never verified.';
  return last.evalDefHash === defHash ? 'No stored verdict matches.' : 'The eval is declared differently now.';
}
