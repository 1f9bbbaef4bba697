import { type Command, InvalidArgumentError } from 'commander';
import type { CommandLine } from '../command-line.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function age(value: string): number {
  const [, amount, unit = ''] = /^(\d{1,12})([smhdw])$/.exec(value) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs === undefined) throw new InvalidArgumentError('Use a whole number and one of s, m, h, d or w, as in 7d.');
  return Number(amount) * unitMs;
}

export function define(command: Command, line: CommandLine): void {
  command
    .description('remove the scratch output of ended Runs or, with --runs, the Runs themselves')
    .option('--older-than <age>', 'only Runs that ended at least this long ago, as in 7d', age)
    .option('--runs', 'delete the Runs too, except for sign-offs and the latest result of each eval')
    .option('--dry-run', 'list what would be removed')
    .action(async ({ olderThan, runs, dryRun }: { olderThan?: number; runs?: boolean; dryRun?: boolean }) => {
      line.failureExitCode = 2;
      const pruned = await line.call('artifacts.prune', { olderThanMs: olderThan, runs, dryRun });
      const andRuns = runs || pruned.runs.length > 0 ? `, and ${pruned.runs.length} Runs` : '';
      const total = `${dryRun ? 'Would remove' : 'Removed'} ${pruned.removed.length} scratch folders and conversations${andRuns}.`;
      line.print(pruned, () => [...(dryRun ? [...pruned.removed, ...pruned.runs] : []), total].join('\n'));
    });
}
