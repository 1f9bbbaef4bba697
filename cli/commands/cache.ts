import type { Command } from 'commander';
import type { Execution } from '#core/verify/store/executions.ts';
import type { CommandLine } from '../command-line.ts';
import { paint } from '../verification/report.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('inspect or forget reusable results').hook('preAction', () => {
    line.failureExitCode = 2;
  });

  command
    .command('list')
    .description('list the latest result of each reuse key')
    .option('--history', 'list earlier results too')
    .action(async ({ history }: { history?: boolean }) => {
      const records = await line.call('artifacts.cacheList', { history });
      line.print(records, () => records.map(listed).join('\n') || 'No reusable results yet.');
    });

  command
    .command('show <key>')
    .description("show a key's latest result, or exit with 4 if it has none")
    .option('--history', 'show earlier results too')
    .action(async (key: string, { history }: { history?: boolean }) => {
      const records = await line.call('artifacts.cacheShow', { key, history });
      if (records.length === 0) return line.fail(`No result is stored under the key ${key}.`, 4);
      line.print(history ? records : records[0], () =>
        records.map((record) => `${listed(record)}\n${JSON.stringify(record.result, null, 2)}`).join('\n'),
      );
    });

  command
    .command('rm <key>')
    .description("forget a key's results, so that its eval executes again")
    .action(async (key: string) => {
      const outcome = await line.call('artifacts.cacheRemove', { key });
      line.print(outcome, () =>
        outcome.removed > 0 ? `Forgot the results under ${key}.` : `No result is stored under ${key}.`,
      );
    });
}

function listed({ key, status, evalId, completedAt, runId }: Execution): string {
  return [key, paint(status), evalId, completedAt, runId].join('  ');
}
