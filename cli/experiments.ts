import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { formatCost, formatDuration, formatShare, formatTokens } from '#core/domain/basics/figures.ts';
import { decodeText } from '#core/domain/basics/text.ts';
import { type SuiteResult } from '#core/domain/experiments/case-results.ts';
import {
  compare,
  type Comparison,
  isRegression,
  MODES,
  type Side,
  totalsOf,
  type Trial,
  trialsOf,
  VERDICTS,
} from '#core/domain/experiments/experiments.ts';
import type { CommandLine } from './command-line.ts';
import { printable } from './printable.ts';
import { table } from './table.ts';

/** By workflow: one side for each model that the baseline ran. */
type Baselines = Map<string, (Side & { model?: string })[]>;

const amount = z.number().optional();
const printedSuite = z.object({
  workflow: z.string(),
  mode: z.enum(MODES).default('live'),
  results: z.array(
    z.object({
      id: z.string(),
      verdict: z.object({ status: z.string() }),
      durationMs: z.number(),
      model: z.string().optional(),
      experiment: amount,
      costUsd: amount,
      tokens: amount,
    }),
  ),
});

const SHIFTED = { costUsd: 'Cost is', tokens: 'Tokens are', durationMs: 'Time is' } as const;

/** `named` is an experiment's number, or a file that `test --json` wrote. */
export async function readBaselines(line: CommandLine, named: string, workflows: string[]): Promise<Baselines> {
  if (/^\d+$/.test(named)) {
    const [workflow = '', other] = workflows;
    if (other)
      throw new SignalboxError('usage', 'An experiment is of one workflow. With --all, give --baseline a file.');
    return new Map([[workflow, [await line.call('cases.trials', { workflow, experiment: Number(named) })]]]);
  }
  const unusable = (why: string): Error => new SignalboxError('usage', `The baseline ${named} ${why}`);
  let written: unknown;
  try {
    written = JSON.parse(decodeText(readFileSync(named)));
  } catch (error) {
    throw unusable(`cannot be read: ${messageOf(error)}`);
  }
  const suites = z.array(printedSuite).safeParse([written].flat()).data;
  if (!suites) throw unusable('is not the output of "signalbox test --json".');
  if (!suites.some(({ workflow }) => workflows.includes(workflow))) throw unusable('is of another workflow.');
  return new Map(
    suites.map(({ workflow, mode, results }) => [
      workflow,
      byExperiment(results).map(({ model, trials }) => ({ mode, model, trials })),
    ]),
  );
}

function byExperiment(
  results: z.output<typeof printedSuite>['results'],
): { number?: number; model?: string; trials: Trial[] }[] {
  return [...Map.groupBy(results, ({ experiment }) => experiment)]
    .map(([number, own]) => ({ number, model: own.find(({ model }) => model)?.model, trials: trialsOf(own) }))
    .filter(({ trials }) => trials.length > 0)
    .sort((a, b) => (a.number ?? 0) - (b.number ?? 0));
}

/**
 * Prints each model's figures, and how it compares: with the baseline if there is one, else with the first model.
 * A baseline decides the exit code.
 */
export function judgeExperiments(
  suite: SuiteResult,
  baselines?: Baselines,
): SuiteResult & { comparisons?: (Comparison & { model?: string })[] } {
  const { workflow, mode = 'live' } = suite;
  const experiments = byExperiment(suite.results).filter(({ number }) => number !== undefined);
  const [first, ...others] = experiments;
  if (!first) return suite;
  if (mode !== 'replay') {
    const rows = experiments.map(({ number, model, trials }) => {
      const { passed, runs, costUsd, tokens, durationMs } = totalsOf(trials);
      const rate = `${passed}/${runs} (${formatShare(passed, runs)})`;
      return [number ?? '', model ?? '—', rate, formatCost(costUsd), formatTokens(tokens), formatDuration(durationMs)];
    });
    console.error(
      `\n${table([['experiment', 'model', 'passed', 'cost/case', 'tokens/case', 'time/case'], ...rows], 2)}`,
    );
  }

  const sides = baselines ? (baselines.get(workflow) ?? []) : [{ ...first, mode }];
  const comparisons = (baselines ? experiments : others).map(({ model, trials }) => {
    const before = sides.find((side) => side.model === model) ?? sides[0] ?? { mode, trials: [] };
    const comparison = compare(before, { mode, trials });
    const heading = `${model ?? workflow} against ${baselines ? 'the baseline' : first.model}`;
    console.error(printable(`\n${heading}: ${comparisonLines(comparison).join('\n')}`));
    return { model, ...comparison };
  });
  if (!baselines) return others.length > 0 ? { ...suite, comparisons } : suite;
  return { ...suite, comparisons, exitCode: comparisons.some(isRegression) ? 1 : 0 };
}

function comparisonLines({ verdict, shifts, differing, newFailures }: Comparison): string[] {
  const score = (trials: Trial[]): string => `${totalsOf(trials).passed}/${trials.length}`;
  const moved = (['costUsd', 'tokens', 'durationMs'] as const).flatMap((name) =>
    shifts[name] === 'noise' ? [] : `${SHIFTED[name]} ${shifts[name]}.`,
  );
  return [
    [VERDICTS[verdict], ...moved].join(' '),
    ...differing.map(({ id, trials }) => `  ${id}: ${trials.map(score).join(' → ')}`),
    ...newFailures.map((id) => `  ${id}: fails, and is new`),
  ];
}
