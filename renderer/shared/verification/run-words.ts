import type { RunRecord } from '#core/verify/store/records.ts';
import { formatCount, formatDuration, formatTokens } from '../controls/format.ts';
import { countOf, fewOf, type State, stateOf, STATES } from './words.tsx';

const AT_WORK: State[] = ['RUNNING', 'QUEUED'];

export function subjectOf({ selection }: RunRecord): string {
  switch (selection.kind) {
    case 'all':
      return 'All Artifacts';
    case 'artifact':
      return selection.artifactId;
    case 'eval':
      return selection.evalId;
    case 'artifacts':
      return fewOf(selection.artifactIds);
    case 'evals':
      return fewOf(selection.evalIds);
  }
}

/** A Run that has only people left to wait for says so, instead of spinning. */
export function runState(run: RunRecord): State {
  const counts: Partial<Record<State, number>> = run.now?.counts ?? run.summary.counts;
  const waitsForPeople = run.status === 'RUNNING' && counts.WAITING_HUMAN && !AT_WORK.some((state) => counts[state]);
  if (waitsForPeople) return 'WAITING_HUMAN';
  const state = stateOf({ ...run, ...run.now });
  return state === 'SIGNOFFS_PENDING' && !counts.WAITING_HUMAN && !counts.DEFERRED ? 'ANSWERED' : state;
}

/** `1 failed, 3 passed`. */
export function tallyOf(counts: Partial<Record<State, number>>): string {
  const parts = (Object.keys(STATES) as State[]).flatMap((state) =>
    counts[state] ? countOf(state, counts[state]) : [],
  );
  return parts.join(', ') || 'No evals';
}

/** The counts of a Run's requests. Those that were stopped with it are recorded as errors. */
export function countsOf(run: RunRecord): Partial<Record<State, number>> {
  const { counts, errorCode } = run.now ?? { counts: run.summary.counts, errorCode: run.errorCode };
  const { ERROR: errors = 0, ...others } = counts;
  return { ...others, [stateOf({ status: 'ERROR', errorCode })]: errors };
}

/** `Took 4 s. Reusing 3 results saved 2 min and 12K tokens.` */
export function costOf({ summary, usage, completedAt }: RunRecord): string {
  const took = completedAt && `Took ${timeAndTokens(summary.wallMs, usage.spent.totalTokens)}.`;
  const reused = summary.reused.total - summary.reused.human;
  const saved = `Reusing ${formatCount(reused, 'result')} saved ${timeAndTokens(summary.savedMs, usage.saved.totalTokens)}.`;
  return [took, reused > 0 && saved].filter(Boolean).join(' ');
}

export function timeAndTokens(ms: number, tokens?: number): string {
  return formatDuration(ms) + (tokens ? ` and ${formatTokens(tokens)} tokens` : '');
}
