import { styleText } from 'node:util';
import type { RunOverview } from '#core/verify/run/views.ts';
import type { RequestRecord, RunRecord, RunStatus, RunTotals } from '#core/verify/store/records.ts';

export const EXIT_CODES: Record<RunStatus, number> = {
  GREEN: 0,
  RED: 1,
  ERROR: 2,
  RUNNING: 3,
  INCOMPLETE: 4,
  SIGNOFFS_PENDING: 5,
};

const COLOURS: Record<string, 'green' | 'red'> = {
  GREEN: 'green',
  PASS: 'green',
  SATISFIED: 'green',
  BASIS: 'green',
  RED: 'red',
  ERROR: 'red',
};

/** A state, coloured on a terminal. */
export function paint(state: string): string {
  return process.stdout.isTTY ? styleText(COLOURS[state] ?? 'yellow', state) : state;
}

export function outcomeOf({ status }: RunRecord): string {
  return paint(status === 'GREEN' ? 'SATISFIED' : status);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function requestLine({
  evalId,
  id,
  status,
  source,
  completedAt,
  errorCode,
  error,
  blockedReason,
}: RequestRecord): string {
  const origin =
    source && completedAt ? ` (reused from ${source.madeBy ? `the team store: ${source.madeBy}` : source.runId})` : '';
  const cause = errorCode ? `${errorCode}: ${error}` : blockedReason;
  return `  ${evalId} [${id}]: ${paint(status)}${origin}${cause ? ` - ${cause}` : ''}`;
}

export function runReport(run: RunOverview): string {
  const { summary, usage, validation } = run;
  const tally = ({ total, runtime, agent, human }: RunTotals['executed']): string =>
    `${total} (runtime ${runtime}, agent ${agent}, human ${human})`;
  const saved = [
    summary.savedMs >= 1000 && duration(summary.savedMs),
    usage.saved.totalTokens && `${usage.saved.totalTokens} tokens`,
  ].filter(Boolean);
  const requested = new Set(run.requests.map(({ evalId }) => evalId));
  const missing = validation.evals.filter(({ id, status }) => !requested.has(id) && status !== 'GREEN');
  const bare = validation.artifacts.filter(({ total, status }) => total === 0 && status === 'UNREVIEWED');
  const unsigned = run.requests.filter(({ status }) => status === 'WAITING_HUMAN' || status === 'DEFERRED');
  const lines = [
    `Run ${run.id}: ${outcomeOf(run)}${run.error ? ` - ${run.error}` : ''}`,
    // What ended the whole Run is said once, above.
    ...run.requests.map((request) =>
      requestLine(request.error === run.error ? { ...request, errorCode: null } : request),
    ),
    ...missing.map(
      ({ id, status }) => `  ${id}: ${paint(status)} - Required, but not selected. Add --recursive to include it.`,
    ),
    ...bare.map(({ id }) => `  ${id}: ${paint('UNREVIEWED')} - It has no evals. Add one, or declare basis = true.`),
    ...unsigned.map(
      ({ evalId, title, id }) =>
        `A person must sign off ${evalId} (${title}): in the inbox, or starting with "signalbox request claim ${id}".`,
    ),
    ...(run.warnings ?? []).map((warning) => `Warning: ${warning}`),
    usage.spent.totalTokens && `Spent: ${usage.spent.totalTokens} tokens`,
    saved.length > 0 && `Reuse saved: ${saved.join(' and ')}`,
    `Summary: executed ${tally(summary.executed)}, reused ${tally(summary.reused)}`,
  ];
  return lines.filter(Boolean).join('\n');
}
