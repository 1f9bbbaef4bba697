import type { JsonObject } from '#core/domain/basics/json.ts';
import { Nap } from '#core/platform/deadlines.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { EvalResult } from '../execution/outcome.ts';
import type { GraphDescription } from '../project/describe.ts';
import { storeFor } from '../store/announcer.ts';
import {
  answerFrom,
  awaitsPerson,
  type RequestRecord,
  type RunDetails,
  type RunRecord,
  type RunValidation,
} from '../store/records.ts';
import type { OpenSignOff } from '../store/sign-offs.ts';
import type { Store } from '../store/verification-store.ts';

export interface RequestView extends RequestRecord {
  result: EvalResult | null;
  /** How the result was made: `argv` and `cwd`; the model, `executionPaths` and `sessionId`; or the `reviewer`. */
  provenance: JsonObject | null;
  /** When the result was made, which for a reused one is before this request. */
  producedAt: string | null;
  argv: string[] | null;
  cwd: string | null;
  claim: OpenSignOff['claim'] | null;
}

/** A Run without the results and definitions that make it large. */
export interface RunOverview extends RunRecord {
  requests: RequestRecord[];
  /** Empty until the Run has an outcome. */
  validation: RunValidation;
  evidence?: RunDetails['evidence'];
}

export interface RunView extends RunOverview {
  requests: RequestView[];
  definitions?: GraphDescription;
}

function current(workspace: Workspace): Store {
  const store = storeFor(workspace);
  store.reapRuns();
  return store;
}

/** Newest first. */
export function listRuns(workspace: Workspace, { all = false, limit = 50, offset = 0 } = {}): RunRecord[] {
  const store = current(workspace);
  return store.readRuns(all ? undefined : workspace.root, limit, offset).map((run) => withSignOffs(store, run));
}

export function runOverview(workspace: Workspace, id: string): RunOverview {
  const store = current(workspace);
  return store.atOneMoment(() => {
    const run = withSignOffs(store, store.readRun(id));
    const { evidence, validation = { satisfied: false, obligations: [], artifacts: [], evals: [] } } =
      store.readDetails(id);
    return {
      ...run,
      evidence,
      requests: store.readRequests(id).map((request) => withSignOff(store, request)),
      validation,
    };
  });
}

export function showRun(workspace: Workspace, id: string): RunView {
  const store = storeFor(workspace);
  const run = runOverview(workspace, id);
  const definitions = store.readDefinitions(id);
  return { ...run, definitions, requests: run.requests.map((request) => withResult(store, request)) };
}

export function showRequest(workspace: Workspace, id: string): RequestView {
  const store = current(workspace);
  return withResult(store, withSignOff(store, store.readRequest(id)));
}

/** A sign-off can be settled after its Run has ended, when nothing writes the request any more. */
function withSignOff(store: Store, request: RequestRecord): RequestRecord {
  const settled = awaitsPerson(request) && store.findExecution(request.executionId ?? '');
  if (!settled) return request;
  return { ...request, ...answerFrom(settled), status: settled.status, completedAt: settled.completedAt };
}

/** An ended Run never changes, but the sign-offs that it left open do. */
function withSignOffs(store: Store, run: RunRecord): RunRecord {
  const { WAITING_HUMAN, DEFERRED, ...others } = run.summary.counts;
  const counts: RunRecord['summary']['counts'] = others;
  if (run.status === 'RUNNING' || !(WAITING_HUMAN ?? DEFERRED)) return run;
  let { errorCode } = run;
  for (const request of store.readPendingRequests(run.id).map((each) => withSignOff(store, each))) {
    counts[request.status] = (counts[request.status] ?? 0) + 1;
    if (run.status === 'SIGNOFFS_PENDING') errorCode ??= request.errorCode;
  }
  return { ...run, now: { counts, errorCode } };
}

function withResult(store: Store, request: RequestRecord): RequestView {
  const execution = request.completedAt === null ? undefined : store.findExecution(request.executionId ?? '');
  const { argv = null, cwd = null } = (execution?.provenance ?? {}) as { argv?: string[]; cwd?: string };
  return {
    ...request,
    result: (execution && store.resultOf(execution.id)) ?? null,
    provenance: execution?.provenance ?? null,
    producedAt: execution?.completedAt ?? null,
    argv,
    cwd,
    claim: (awaitsPerson(request) ? store.findSignOff(request.executionId)?.claim : null) ?? null,
  };
}

/** Resolves with the Run once it has ended, or as it stands when `signal` aborts. */
export async function waitForRun(workspace: Workspace, id: string, signal?: AbortSignal): Promise<RunRecord> {
  for (let round = 0; ; round++) {
    // Looking for dead owners costs ten times as much as reading the Run.
    const store = round % 10 === 0 ? current(workspace) : storeFor(workspace);
    const run = store.readRun(id);
    if (run.status !== 'RUNNING' || signal?.aborted) return run;
    // Never adds more than a few percent to a Run in another process, and nothing to one in this.
    const napMs = Math.min(100, 5 + Math.max(0, Date.now() - Date.parse(run.createdAt)) / 50);
    const nap = new Nap();
    await nap.take(napMs, workspace.closing).finally(store.changes.subscribe(nap.wake));
  }
}

/** Stops a Run's own work, in whichever process it runs, and resolves once it has ended. An ended Run is left as it is. */
export function cancelRun(workspace: Workspace, id: string): Promise<RunRecord> {
  storeFor(workspace).askToCancel(id);
  return waitForRun(workspace, id, AbortSignal.timeout(60_000));
}
