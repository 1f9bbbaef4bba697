import type { Eval, EvalKind, Profile } from '../declarations/model.ts';
import { addUsage, type ErrorCode, type TokenUsage } from '../execution/outcome.ts';
import type { PlanOptions } from '../project/selection.ts';
import type { ArtifactState, EvalState } from '../project/states.ts';
import type { Execution } from './executions.ts';
import type { SessionNote } from './sign-offs.ts';

export type RunStatus = 'RUNNING' | 'GREEN' | 'RED' | 'ERROR' | 'INCOMPLETE' | 'SIGNOFFS_PENDING';
export type RequestStatus = EvalState | 'QUEUED' | 'RUNNING' | 'WAITING_HUMAN' | 'BUDGET_EXHAUSTED';

export interface RunOptions extends PlanOptions {
  force?: boolean;
  jobs?: number;
  fingerprintJobs?: number;
  maxExecutions?: number;
  reuseOnly?: EvalKind[];
  speculate?: boolean;
  deferHuman?: boolean;
  /** Nobody is there to sign off: it ends once only sign-offs remain, and those stay open. */
  unattended?: boolean;
  requestKey?: string;
  /** Makes it a workflow session's Run: its commands get no secrets, and it ends once only sign-offs remain. */
  session?: SessionNote;
  /** Of the files that the session changed. It stands in for a fingerprint where a sign-off has none. */
  sessionDigest?: string;
}

type Tally = Record<EvalKind | 'total', number>;

export interface RunTotals {
  counts: Partial<Record<RequestStatus, number>>;
  executed: Tally;
  reused: Tally & { otherProfile: number };
  wallMs: number;
  /** How long the machine executions that were reused had taken. */
  savedMs: number;
}

export interface RunRecord extends Omit<
  RunOptions,
  'recursive' | 'force' | 'maxExecutions' | 'speculate' | 'deferHuman'
> {
  id: string;
  repoPath: string;
  status: RunStatus;
  createdAt: string;
  completedAt: string | null;
  recursive: boolean;
  force: boolean;
  modes: { speculate: boolean; deferHuman: boolean };
  maxExecutions: number | null;
  executionsStarted: number;
  error: string | null;
  errorCode: ErrorCode | null;
  warnings?: string[];
  stoppedBackends: { backend: string; errorCode: ErrorCode; requestId: string }[];
  summary: RunTotals;
  /** Never saved. For a Run that ended with open sign-offs: how its requests stand since, and why any has no verdict. */
  now?: { counts: RunTotals['counts']; errorCode: RunRecord['errorCode'] };
  usage: { spent: TokenUsage; saved: TokenUsage };
}

export interface RunValidation {
  satisfied: boolean;
  /** The Artifacts that do not meet their own obligation. */
  obligations: string[];
  artifacts: {
    id: string;
    status: Exclude<ArtifactState, 'WAIT_DEPENDENCY'> | 'WAIT';
    passed: number;
    total: number;
    satisfied: boolean;
    fingerprint?: string;
  }[];
  evals: { id: string; status: EvalState; blockedBy: string[] }[];
}

/** The parts of a Run that grow with the project, and that a list of Runs leaves out. */
export interface RunDetails {
  /** Present once the Run is prepared. `null` stands for `fingerprint = false`. */
  fingerprints?: Record<string, string | null>;
  /** Stored verdicts that were used for evals without a request. */
  evidence?: Record<string, { status: string; runId: string; requestId: string }>;
  validation?: RunValidation;
}

/** What an eval would be judging now. */
export interface Subject {
  /** The target's. */
  fingerprint: string | null;
  /** Of each Artifact in the eval's scope that has one. */
  fingerprints: Record<string, string>;
  /** The digests of the other files that its command line names, by their paths from its working folder. */
  namedFiles?: Record<string, string>;
  /** The reuse key, unless an Artifact in scope has no fingerprint, or one that covers none of its files. */
  key: string | null;
}

export interface RequestRecord extends Subject {
  id: string;
  runId: string;
  evalId: string;
  target: string;
  title: string;
  status: RequestStatus;
  error: string | null;
  errorCode: ErrorCode | null;
  blockedReason: string | null;
  blockedBy: string[];
  /** What produced the result, which for a reused one can differ from `requestedProfile`. */
  profile: Profile;
  requestedProfile: Profile;
  payload: Eval['payload'];
  evalDefHash: string;
  executionId: string | null;
  /** `madeBy` says that it came from the team store. */
  source: { runId: string; requestId: string; kind: 'cache' | 'joined'; madeBy?: string } | null;
  usage: TokenUsage | null;
  /** How long the execution took, wherever it ran. */
  durationMs: number | null;
  createdAt: string;
  startedAt: string | null;
  completedAt: string | null;
}

/** What a request learns from the execution that answers it. */
export function answerFrom(
  execution: Execution,
): Pick<RequestRecord, 'executionId' | 'profile' | 'error' | 'errorCode' | 'usage' | 'durationMs'> &
  Partial<Pick<RequestRecord, 'source'>> {
  const { id, profile, error = null, errorCode = null, usage = null, durationMs, shared } = execution;
  const source = shared && ({ runId: shared.runId, requestId: id, kind: 'cache', madeBy: shared.madeBy } as const);
  return { executionId: id, profile, error, errorCode, usage, durationMs, ...(source && { source }) };
}

export function awaitsPerson({ status }: RequestRecord): boolean {
  return status === 'WAITING_HUMAN' || status === 'DEFERRED';
}

/** The totals of a Run whose requests stand like this. */
export function totalsOf(createdAt: string, requests: Iterable<RequestRecord>): Pick<RunRecord, 'summary' | 'usage'> {
  const none = { total: 0, runtime: 0, agent: 0, human: 0 };
  const wallMs = Math.max(0, Date.now() - Date.parse(createdAt));
  const summary: RunTotals = {
    counts: {},
    executed: { ...none },
    reused: { ...none, otherProfile: 0 },
    wallMs,
    savedMs: 0,
  };
  const usage: RunRecord['usage'] = { spent: {}, saved: {} };
  for (const request of requests) {
    const { status, source, profile } = request;
    summary.counts[status] = (summary.counts[status] ?? 0) + 1;
    if (request.executionId === null) continue;
    const tally = source ? summary.reused : summary.executed;
    tally.total++;
    tally[profile.kind]++;
    if (source && profile.kind !== 'human') {
      summary.savedMs += request.durationMs ?? 0;
      if (JSON.stringify(profile) !== JSON.stringify(request.requestedProfile)) summary.reused.otherProfile++;
    }
    addUsage(source ? usage.saved : usage.spent, request.usage);
  }
  return { summary, usage };
}
