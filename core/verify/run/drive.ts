import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, tolerating } from '#core/domain/basics/errors.ts';
import type { Budget } from '#core/domain/session/conversation.ts';
import { service } from '#core/platform/scope.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import type { Eval, Project } from '../declarations/model.ts';
import { commandEnvironment } from '../execution/environment.ts';
import { type ErrorCode, failure } from '../execution/outcome.ts';
import type { SumHints } from '../fingerprint/early-stamps.ts';
import { Fingerprinter, type Fingerprints } from '../fingerprint/fingerprinter.ts';
import { projectToVerify } from '../fingerprint/read-project.ts';
import { definitionsOf } from '../project/describe.ts';
import { artifactNamed, evalScope } from '../project/scope.ts';
import { planOf } from '../project/selection.ts';
import { mayHaveRemote } from '../remote/open.ts';
import { storeFor } from '../store/announcer.ts';
import type { RunOptions, RunRecord } from '../store/records.ts';
import type { Store } from '../store/verification-store.ts';
import { supersedeSignOffs } from './asking.ts';
import { RunLedger, type Task } from './ledger.ts';
import { Scheduler } from './scheduler.ts';
import { type OwnedRun, submitRun } from './submit.ts';

const CANCEL_POLL_MS = 50;
const RETRY_MS = 500;
/** An eval that last took less than this is over before another process could have started. */
const BRIEF_MS = 250;

export interface DriveOptions {
  /**
   * For a process that may be told to leave at any moment. It takes on only evals that are known to be brief, and
   * pauses the Run at the first other one, or when this aborts.
   */
  leaving?: AbortSignal;
  /** For a workflow session's Run, whose Agent evals spend that session's money. */
  budget?: Budget;
}

/** Keeps a workspace from closing before its Runs have stopped their commands. */
const drivesOf = service(() => {
  const drives = new Set<Promise<unknown>>();
  return { drives, [Symbol.asyncDispose]: () => Promise.allSettled(drives) };
});

/** Accepts a Run and carries it out in this process, in the background. */
export async function startRun(workspace: Workspace, options: RunOptions, budget?: Budget): Promise<RunRecord> {
  const submitted = await submitRun(workspace, options);
  const accepted = structuredClone(submitted.run);
  if (submitted.plan)
    driveRun(workspace, submitted, { budget }).catch((error) => endWhenWritable(workspace, accepted.id, error));
  return accepted;
}

/** A Run could not even be ended, as on a full disk. Its owner lives, so nobody else would ever end it. */
export function endWhenWritable(workspace: Workspace, id: string, fault: unknown): void {
  const retry = setInterval(tolerating, RETRY_MS, () => {
    tolerating(() => storeFor(workspace).abandonRun(id, 'RUNTIME_ERROR', messageOf(fault)), ['closed']);
    clearInterval(retry);
  }).unref();
}

/** A Run that `owner` has submitted or paused, and gives up. */
export interface Handover {
  id: string;
  owner: string;
  /** The project, if the owner has only just read it. */
  read?: Pick<OwnedRun, 'plan' | 'hints'>;
}

/** Takes over a Run, and gives it for this process to drive if it can go on. */
export async function adoptRun(workspace: Workspace, { id, owner, read }: Handover): Promise<OwnedRun | undefined> {
  const store = storeFor(workspace);
  if (!store.takeRun(id, owner)) return undefined;
  const saved = { run: store.readRun(id), requests: store.readRequests(id) };
  if (read) return { ...saved, ...read };
  const plan = await projectToVerify(workspace)
    .then((project) => planOf(project, saved.run))
    .catch(messageOf);
  if (typeof plan !== 'string' && definitionsOf(plan).hash === store.controlOf(id)?.definitions)
    return { ...saved, plan };
  const cause = typeof plan === 'string' ? plan : 'Verify again.';
  store.abandonRun(id, 'INPUT_CHANGED', `The declarations changed after the Run was accepted. ${cause}`);
  return undefined;
}

/** A Run that comes back `paused` is still this process's, until another adopts it. */
export function driveRun(
  workspace: Workspace,
  accepted: OwnedRun,
  options: DriveOptions = {},
): Promise<'ended' | 'paused'> {
  const { drives } = drivesOf(workspace);
  const driving = drive(workspace, accepted, options).finally(() => drives.delete(driving));
  drives.add(driving);
  return driving;
}

async function drive(
  workspace: Workspace,
  accepted: OwnedRun,
  { leaving, budget }: DriveOptions,
): Promise<'ended' | 'paused'> {
  const store = storeFor(workspace);
  const { run, plan } = accepted;
  const cancel = new AbortController();
  const lookForCancel = (): void => {
    if (store.controlOf(run.id)?.cancelling) cancel.abort();
  };
  using _poll = setInterval(tolerating, CANCEL_POLL_MS, lookForCancel);
  lookForCancel();
  const stop = AbortSignal.any([cancel.signal, workspace.closing]);
  let failing: ErrorCode = 'PREPARATION_FAILED';
  let cause = '';
  try {
    const whole = commandEnvironment(workspace.core.env);
    const env = run.session ? (await import('../execution/secrets.ts')).environmentWithoutSecrets(workspace) : whole;
    const secretsWithheld = Object.keys(env).length < Object.keys(whole).length;
    const fingerprinterUntil = (signal: AbortSignal, hints?: SumHints): Fingerprinter =>
      new Fingerprinter(workspace, plan.project, { env, jobs: run.fingerprintJobs, signal, hints });
    const preparer = fingerprinterUntil(leaving ? AbortSignal.any([stop, leaving]) : stop, accepted.hints);
    const prepared = savedFingerprints(workspace, accepted) ?? (await preparer.require(plan.closure));
    const backends = await backendLimits(workspace.core.home, accepted);
    failing = 'RUNTIME_ERROR';
    const ledger = new RunLedger(store, accepted, prepared);
    const team = mayHaveRemote(workspace.core)
      ? (await import('./team-link.ts')).teamLinkOf(workspace, ledger, prepared)
      : undefined;
    await ledger.open(await team?.lookUp(ledger.states.evals));
    supersedeSignOffs(ledger);

    const fingerprinter = fingerprinterUntil(stop, snapshotsIn(plan.project, prepared));
    const over = new AbortController();
    const scheduler = new Scheduler(ledger, {
      backends,
      stop: AbortSignal.any([stop, over.signal]),
      pause: leaving,
      mayWaitFor: (task) => !leaving || isBrief(store, run, task),
      async execute(task, signal) {
        const { evaluation, request } = task;
        const { id: requestId, runId, requestedProfile: profile } = request;
        const job = {
          workspace,
          project: plan.project,
          evaluation,
          profile,
          runId,
          requestId,
          outputDir: store.folderOf(requestId),
          env,
          signal,
          budget,
          onWait: (reason?: string) => ledger.explainWait(task, reason),
        };
        const outcome = await import('./execute.ts')
          .then(
            async ({ execute }) =>
              (await team?.lookUp([evaluation]))?.get(evaluation) ??
              execute(job, { subject: request, prepared, fingerprinter }),
          )
          .catch((error) => failure('RUNTIME_ERROR', messageOf(error)));
        const lacked =
          secretsWithheld &&
          !outcome.shared &&
          outcome.result?.verdict === 'RED' &&
          runsCommands(plan.project, evaluation);
        return lacked ? { ...outcome, lackedSecrets: true } : outcome;
      },
    });
    // Whichever of the two ends, as the second does when the store refuses, ends the other.
    const [running, sharing] = [scheduler.run(), team?.keepUp(over.signal)];
    await Promise.allSettled([running, sharing ?? running].map((each) => each.finally(() => over.abort())));
    const ending = await running;
    await sharing?.catch((error: unknown) => {
      ledger.suspend();
      throw error;
    });
    if (ending === 'finished') {
      ledger.finish();
      await applyRetention(workspace.core);
      return 'ended';
    }
    ledger.suspend();
    if (ending === 'paused') return 'paused';
  } catch (error) {
    if (leaving?.aborted && !stop.aborted && failing === 'PREPARATION_FAILED') return 'paused';
    cause = messageOf(error);
  }
  if (cancel.signal.aborted) store.abandonRun(run.id, 'CANCELLED', 'The Run was cancelled.');
  else if (stop.aborted)
    store.abandonRun(run.id, 'OWNER_DIED', 'Signalbox closed before the Run had finished. Verify again.');
  else store.abandonRun(run.id, failing, cause);
  return 'ended';
}

/** What an earlier owner prepared. */
function savedFingerprints(workspace: Workspace, { run, plan }: OwnedRun): Fingerprints | undefined {
  const store = storeFor(workspace);
  const { fingerprints } = store.readDetails(run.id);
  if (!fingerprints) return undefined;
  return new Map(
    Object.entries(fingerprints).map(([name, value]) => {
      const snapshot = store.readSnapshot(workspace.root, artifactNamed(plan.project, name).declaration);
      return [name, { value: value ?? undefined, snapshot: snapshot?.value === value ? snapshot : undefined }];
    }),
  );
}

function snapshotsIn(project: Project, fingerprints: Fingerprints): SumHints {
  return new Map(
    fingerprints
      .entries()
      .map(([name, { snapshot }]) => [artifactNamed(project, name).declaration, { previous: snapshot }]),
  );
}

/** A fault here says nothing of the Run, and `prune` reports it. */
async function applyRetention(core: Core): Promise<void> {
  if (!existsSync(join(core.home, 'limits.json'))) return;
  await import('./prune.ts').then(({ deleteExpiredRuns }) => deleteExpiredRuns(core)).catch(() => {});
}

function runsCommands(project: Project, evaluation: Eval): boolean {
  const tools = [...evalScope(project, evaluation).values()].flatMap(({ agentTools }) => Object.values(agentTools));
  return evaluation.profile.kind === 'runtime' || tools.some(({ builtin }) => !builtin);
}

async function backendLimits(home: string, { plan }: OwnedRun): Promise<Map<string, number>> {
  if (!plan.included.some(({ profile }) => profile.kind === 'agent')) return new Map();
  const { readLimits } = await import('../execution/limits.ts');
  return new Map(Object.entries(readLimits(home).backends));
}

function isBrief(store: Store, { repoPath }: RunRecord, { evaluation, request }: Task): boolean {
  if (evaluation.profile.kind !== 'runtime') return false;
  const last = store.lastAttempt(repoPath, evaluation.id);
  return last?.evalDefHash === request.evalDefHash && last.status === 'GREEN' && last.durationMs < BRIEF_MS;
}
