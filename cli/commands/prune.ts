import { type Command, InvalidArgumentError } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { CommandLine } from '../command-line.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function age(value: string): number {
  const [, amount, unit = ''] = /^(\d{1,12})([smhdw])$/.exec(value) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs === undefined) throw new InvalidArgumentError('Use a whole number and one of s, m, h, d or w, as in 7d.');
  return Number(amount) * unitMs;
}

interface PruneOptions {
  olderThan?: number;
  runs?: boolean;
  sessions?: true | string[];
  workflow?: string;
  dryRun?: boolean;
}

async function pruneSessions(line: CommandLine, options: PruneOptions): Promise<void> {
  const { sessions, olderThan, workflow, runs, dryRun = false } = options;
  const ids = sessions === true ? undefined : sessions;
  if (runs) throw new SignalboxError('usage', 'Choose one of --runs and --sessions.');
  if (!ids && olderThan === undefined)
    throw new SignalboxError('usage', 'Name the sessions, or give --older-than. "--older-than 0s" takes them all.');
  const before = Date.now() + 1 - (olderThan ?? 0);
  const deleted = await line.call('archive.delete', { sessions: ids, before, workflow, dryRun });
  for (const id of ids ?? []) {
    if (!deleted.includes(id)) line.warnOfFailure(`${id} is unknown, open, too recent or needed by a fork.`);
  }
  const total = `${dryRun ? 'Would delete' : 'Deleted'} ${deleted.length} session(s).`;
  line.print({ dryRun, sessions: deleted }, () => [...(dryRun ? deleted : []), total].join('\n'));
}

export function define(command: Command, line: CommandLine): void {
  command
    .description('remove the scratch output of ended Runs or, with --runs, the Runs themselves; or finished sessions')
    .option('--sessions [ids...]', 'delete finished sessions instead: these, or all that are --older-than')
    .option('--workflow <slug>', "with --sessions: only this workflow's")
    .option('--older-than <age>', 'only what ended at least this long ago, as in 7d', age)
    .option('--runs', 'delete the Runs too, except for sign-offs and the latest result of each eval')
    .option('--dry-run', 'list what would be removed')
    .action(async (options: PruneOptions) => {
      const { olderThan, runs, dryRun } = options;
      line.failureExitCode = 2;
      if (options.sessions) return pruneSessions(line, options);
      if (options.workflow) throw new SignalboxError('usage', '--workflow goes with --sessions.');
      const pruned = await line.call('artifacts.prune', { olderThanMs: olderThan, runs, dryRun });
      const andRuns = runs || pruned.runs.length > 0 ? `, and ${pruned.runs.length} Runs` : '';
      const total = `${dryRun ? 'Would remove' : 'Removed'} ${pruned.removed.length} scratch folders and conversations${andRuns}.`;
      line.print(pruned, () => [...(dryRun ? [...pruned.removed, ...pruned.runs] : []), total].join('\n'));
    });
}
