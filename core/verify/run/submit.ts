import { randomBytes } from 'node:crypto';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { pace } from '#core/platform/pace.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Eval } from '../declarations/model.ts';
import type { SumHints } from '../fingerprint/early-stamps.ts';
import { evalDefHash } from '../fingerprint/keys.ts';
import { projectToFingerprint } from '../fingerprint/read-project.ts';
import { definitionsOf } from '../project/describe.ts';
import { type RunPlan, planOf } from '../project/selection.ts';
import { storeFor } from '../store/announcer.ts';
import { type RequestRecord, type RunOptions, type RunRecord, totalsOf } from '../store/records.ts';
import { checkStateDirectory } from '../store/verification-store.ts';

/** A Run that this process owns, with what is needed to carry it out. */
export interface OwnedRun {
  run: RunRecord;
  requests: RequestRecord[];
  plan: RunPlan;
  hints?: SumHints;
}

/** With no plan, the Run is not this process's to carry out. */
type Submitted = OwnedRun | { run: RunRecord; plan?: undefined };

/** Saves a new Run, which this process must then drive or hand over. A request key that was used before gives its Run. */
export async function submitRun(workspace: Workspace, options: RunOptions): Promise<Submitted> {
  checkStateDirectory(workspace);
  const { root } = workspace;
  if (options.requestKey !== undefined && !/^[\w.:-]{1,128}$/.test(options.requestKey)) {
    throw new SignalboxError('usage', 'A request key is 1 to 128 ASCII letters, digits, ".", "_", ":" or "-".');
  }
  const store = storeFor(workspace);
  const earlier = store.runWithKey(root, options.requestKey);
  if (earlier) return { run: earlier };

  const { project, hints } = await projectToFingerprint(workspace);
  workspace.requireTrust('run its evals');
  await pace();
  const plan = planOf(project, options);
  const definitions = definitionsOf(plan);
  await pace();
  const id = `run-${randomBytes(5).toString('hex')}`;
  const createdAt = new Date().toISOString();
  const requests = plan.included.map((evaluation, index) => newRequest(id, index + 1, evaluation, createdAt));
  const {
    recursive = false,
    force = false,
    maxExecutions = null,
    speculate = false,
    deferHuman = false,
    ...rest
  } = options;
  const run: RunRecord = {
    id,
    repoPath: root,
    status: 'RUNNING',
    createdAt,
    completedAt: null,
    ...rest,
    recursive,
    force,
    modes: { speculate, deferHuman },
    maxExecutions,
    executionsStarted: 0,
    error: null,
    errorCode: null,
    stoppedBackends: [],
    ...totalsOf(createdAt, requests),
  };
  await pace();
  return store.write(() => {
    const rival = store.runWithKey(root, options.requestKey);
    if (rival) return { run: rival };
    store.insertRun(run, definitions);
    for (const request of requests) store.saveRequest(request);
    return { run, requests, plan, hints };
  });
}

function newRequest(runId: string, number: number, evaluation: Eval, createdAt: string): RequestRecord {
  const { id: evalId, target, title, profile, payload } = evaluation;
  return {
    id: `${runId}-${number}`,
    runId,
    evalId,
    target,
    title,
    status: 'QUEUED',
    error: null,
    errorCode: null,
    blockedReason: null,
    blockedBy: [],
    profile,
    requestedProfile: profile,
    payload,
    evalDefHash: evalDefHash(evaluation),
    fingerprint: null,
    fingerprints: {},
    key: null,
    executionId: null,
    source: null,
    usage: null,
    durationMs: null,
    createdAt,
    startedAt: null,
    completedAt: null,
  };
}
