import { type Pair, passesLess, type Score, shiftOf } from './noise.ts';

/** `live` asks a model. `record` does too, and keeps its replies. `replay` plays those. */
export const MODES = ['live', 'record', 'replay'] as const;
export type Mode = (typeof MODES)[number];

export const MAX_REPEAT = 100;
export const MAX_PARALLEL = 64;

/** One run of one case, as far as a comparison needs it. An amount that is not wholly known is absent. */
export interface Trial {
  id: string;
  passed: boolean;
  durationMs: number;
  costUsd?: number;
  tokens?: number;
  sessionId?: string;
}

/** The amounts are means, for one run of a case. */
export type Totals = Score & Partial<Record<Amount, number>>;

/** A run of a workflow's cases on one model. */
export interface Experiment extends Totals {
  /** Counts from 1 in each workspace. */
  number: number;
  at: number;
  /** Changes with the workflow's rules, scripts and prompts. */
  version: string;
  mode: Mode;
  model?: string;
}

export interface Side {
  mode: Mode;
  trials: readonly Trial[];
}

export interface Comparison {
  /** `unclear`: it passes less, in so few runs that not even the failure of all would be beyond chance. */
  verdict: 'better' | 'worse' | 'noise' | 'same' | 'unclear' | 'unrelated';
  /** Over the cases that both ran. */
  totals: Pair<Totals>;
  shifts: Record<Amount, ReturnType<typeof shiftOf>>;
  /** The cases whose pass rates differ, the greatest fall first. */
  differing: { id: string; trials: Pair<Trial[]> }[];
  /** The cases that fail in the later one, and that the earlier one did not run. */
  newFailures: string[];
}

const AMOUNTS = ['costUsd', 'tokens', 'durationMs'] as const;
export type Amount = (typeof AMOUNTS)[number];

export const VERDICTS: Record<Comparison['verdict'], string> = {
  better: 'It passes more often, beyond noise.',
  worse: 'It passes less often, beyond noise.',
  noise: 'The difference in passes is within noise.',
  same: 'Each case passes as often as it did.',
  unclear: 'It passes less often, in too few runs to tell that from noise. Repeat each case 3 times or more.',
  unrelated: 'The two have no case in common.',
};

export function trialsOf(
  results: readonly (Omit<Trial, 'passed'> & {
    verdict: { status: string };
  })[],
): Trial[] {
  return results.flatMap(({ id, verdict: { status }, durationMs, sessionId, costUsd, tokens }) =>
    status === 'skipped' ? [] : { id, passed: status === 'passed', durationMs, sessionId, costUsd, tokens },
  );
}

export function totalsOf(trials: readonly Trial[]): Totals {
  const totals: Totals = { runs: trials.length, passed: trials.filter(({ passed }) => passed).length };
  for (const amount of AMOUNTS) {
    const known = amountsOf(trials, amount);
    if (known.length > 0) totals[amount] = known.reduce((sum, each) => sum + each, 0) / known.length;
  }
  return totals;
}

function amountsOf(trials: readonly Trial[], amount: Amount): number[] {
  return trials.flatMap((trial) => trial[amount] ?? []);
}

export function compare(before: Side, after: Side): Comparison {
  const earlier = Map.groupBy(before.trials, ({ id }) => id);
  const shared = [...Map.groupBy(after.trials, ({ id }) => id)].flatMap(([id, later]) => {
    const trials: Pair<Trial[]> = [earlier.get(id) ?? [], later];
    const [a, b] = [totalsOf(trials[0]), totalsOf(later)];
    return a.runs > 0 ? { id, trials, scores: [a, b] as const, gain: b.passed / b.runs - a.passed / a.runs } : [];
  });
  const shift = (amount: Amount): ReturnType<typeof shiftOf> =>
    shiftOf(shared.map(({ trials: [a, b] }) => [amountsOf(a, amount), amountsOf(b, amount)]));
  const differing = shared.filter(({ gain }) => gain !== 0).sort((a, b) => a.gain - b.gain);

  function verdict(): Comparison['verdict'] {
    if (differing.length === 0) return shared.length === 0 ? 'unrelated' : 'same';
    const hasFall = differing.some(({ gain }) => gain < 0);
    // A replay gives the same result each time.
    if (before.mode === 'replay' && after.mode === 'replay') return hasFall ? 'worse' : 'better';
    const scores = shared.map((each) => each.scores);
    if (passesLess(scores)) return 'worse';
    if (passesLess(scores.map(([a, b]) => [b, a]))) return 'better';
    return hasFall && !passesLess(scores.map(([a, b]) => [a, { ...b, passed: 0 }])) ? 'unclear' : 'noise';
  }

  return {
    verdict: verdict(),
    totals: [totalsOf(shared.flatMap(({ trials }) => trials[0])), totalsOf(shared.flatMap(({ trials }) => trials[1]))],
    shifts: { costUsd: shift('costUsd'), tokens: shift('tokens'), durationMs: shift('durationMs') },
    differing: differing.map(({ id, trials }) => ({ id, trials })),
    newFailures: [...new Set(after.trials.flatMap(({ id, passed }) => (passed || earlier.has(id) ? [] : id)))],
  };
}

/** What fails CI. Nothing shows that a failure is an old one, or noise, unless the baseline ran that case often enough. */
export function isRegression({ verdict, newFailures }: Comparison): boolean {
  return verdict === 'worse' || verdict === 'unclear' || newFailures.length > 0;
}
