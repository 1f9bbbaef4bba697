import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Budget } from '#core/domain/session/conversation.ts';
import type { Environment } from '#core/platform/environment.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Eval, Profile, Project } from '../declarations/model.ts';

export type EvalVerdict = 'GREEN' | 'RED';

export type ErrorCode =
  | 'PREPARATION_FAILED'
  | 'SPAWN_FAILED'
  | 'TIMEOUT'
  | 'ABNORMAL_EXIT'
  | 'RUNTIME_ERROR'
  | 'INPUT_CHANGED'
  | 'FINGERPRINT_RECHECK_FAILED'
  | 'CANCELLED'
  | 'OWNER_DIED'
  | 'SUPERSEDED'
  | 'AUTHENTICATION'
  | 'QUOTA'
  | 'BACKEND_STOPPED'
  | 'RATE_LIMIT'
  | 'TRANSIENT'
  | 'PROVIDER_BUDGET_EXCEEDED'
  | 'INVALID_RESULT'
  | 'PROVIDER_ERROR'
  | 'AGENT_ERROR';

/** Summed over an execution's attempts. A counter that was never reported is absent. */
export interface TokenUsage {
  inputTokens?: number;
  outputTokens?: number;
  totalTokens?: number;
  cacheReadTokens?: number;
}

/** Adds `more` to `sum`, and gives `sum`. */
export function addUsage(sum: TokenUsage, more?: TokenUsage | null): TokenUsage {
  for (const [counter, count] of Object.entries(more ?? {}) as [keyof TokenUsage, number | undefined][]) {
    if (count !== undefined) sum[counter] = (sum[counter] ?? 0) + count;
  }
  return sum;
}

/** The verdict, with the owner's fields or a command's exit code and output beside it. */
export type EvalResult = JsonObject & { verdict: EvalVerdict };

/** How one execution of an eval ended: with a result, or with an error that is never reused. */
export type EvalOutcome = ({ result: EvalResult } | { result?: undefined; errorCode: ErrorCode; error: string }) & {
  usage?: TokenUsage;
  /** How it was made: `argv` and `cwd`; the model, `executionPaths` and `sessionId`; or the `reviewer`. */
  provenance?: JsonObject;
  /** A RED from commands that were denied secrets, which it may owe to that. It counts in its own Run only. */
  lackedSecrets?: true;
  /** Files that the command line names, and that changed while it ran. Such a verdict too counts in its own Run only. */
  rewrote?: string[];
  /** It came from the team store: who made it, in which of their Runs, and when. */
  shared?: { madeBy: string; runId: string; completedAt: string; durationMs: number };
};

/** What a Run hands to whatever executes a machine eval. File targets and fingerprints are checked around it. */
export interface Job<P extends Profile = Profile> {
  workspace: Workspace;
  project: Project;
  evaluation: Eval;
  profile: P;
  runId: string;
  requestId: string;
  /** An owner-only folder outside the project that exists, and is this execution's alone. */
  outputDir: string;
  /** The environment for commands. Give each command its own folders with `privateFolders`. */
  env: Environment;
  /** Aborts on cancel. The profile's own `timeoutMs` is the executor's to enforce. */
  signal: AbortSignal;
  /** That of the workflow session whose Run this is. */
  budget?: Budget;
  /** Told why the execution stands still, and with no reason once it goes on. */
  onWait?: (reason?: string) => void;
}

export function countsInOwnRunOnly({
  lackedSecrets,
  rewrote,
}: Pick<EvalOutcome, 'lackedSecrets' | 'rewrote'>): boolean {
  return (lackedSecrets ?? rewrote) !== undefined;
}

export function failure(errorCode: ErrorCode, error: string): EvalOutcome {
  return { errorCode, error };
}
