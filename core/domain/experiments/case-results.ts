import type { Mode } from './experiments.ts';

export type CaseStatus = 'passed' | 'failed' | 'skipped';

export interface CaseRecord {
  kind: string;
  status: 'passed' | 'failed' | 'not-executed';
  /** The index in `steps`. */
  step: number;
  threshold: number | null;
  score?: number;
  detail?: string;
}

/** The states that a session entered, and the edges that it took, as `from>to`. */
export interface Covered {
  states: string[];
  edges: string[];
}

export interface CaseResult {
  id: string;
  file: string;
  /** The file with the row that filled the case. */
  dataset?: string;
  /** The model that was asked for, else the one that answered first. A replay has none. */
  model?: string;
  /** From 1, when the case is repeated. */
  attempt?: number;
  /** The number of the experiment that keeps it. */
  experiment?: number;
  title?: string;
  description?: string;
  sessionId?: string;
  verdict: { status: CaseStatus; failures: string[] };
  records: CaseRecord[];
  skipReason?: string;
  /** Why the case died. It leads `failures`. */
  error?: string;
  /** The entry, of the case's session or a sub-workflow's, at which the replay left its recording. */
  divergedAt?: { session: string; seq: number };
  durationMs: number;
  /** Of the session and its sub-workflows, without the judge. Each is absent unless every call reported it. */
  costUsd?: number;
  tokens?: number;
  covered?: Covered;
  /** The file that `record` wrote. */
  recorded?: string;
}

export interface SuiteResult {
  workflow: string;
  mode?: Mode;
  results: CaseResult[];
  exitCode: 0 | 1;
  /** The number of case files, before the filter. */
  discovered: number;
  skipped?: 'disabled';
  /** Why no case could run. Only a run of several workflows goes on after that. */
  error?: string;
}

export function failureLine({ kind, detail, score, threshold }: CaseRecord): string {
  return `${kind}: ${detail}${threshold === null ? '' : ` (score ${score} < ${threshold})`}`;
}

export function countOf(results: readonly CaseResult[], status: CaseStatus): number {
  return results.filter(({ verdict }) => verdict.status === status).length;
}

/** Tells the runs of one case apart: `refund@3 [small-model] #2`. */
export function nameOf({ id, model, attempt }: CaseResult, showsModel: boolean): string {
  return `${id}${showsModel && model ? ` [${model}]` : ''}${attempt ? ` #${attempt}` : ''}`;
}
