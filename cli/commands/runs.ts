import { type Command, Option } from 'commander';
import type { RunRecord } from '#core/verify/store/records.ts';
import type { CommandLine } from '../command-line.ts';
import { wholeNumber } from '../verification/options.ts';
import { duration, outcomeOf, runReport } from '../verification/report.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('list, follow and cancel verification Runs').hook('preAction', () => {
    line.failureExitCode = 2;
  });

  async function follow(id: string, stream: boolean, timeoutMs?: number): Promise<void> {
    const { Watcher } = await import('../verification/watcher.ts');
    using watcher = new Watcher(line, stream);
    await watcher.conclude(id, { timeoutMs });
  }

  command
    .command('list')
    .description('list Runs, newest first')
    .option('--repo-only', "only this project's (the default)")
    .addOption(new Option('--all', "every project's").conflicts('repoOnly'))
    .option('--limit <n>', 'how many to list', wholeNumber(1), 50)
    .option('--offset <n>', 'how many to skip', wholeNumber(0), 0)
    .action(async ({ all, limit, offset }: { all?: boolean; limit: number; offset: number }) => {
      const runs = await line.call('runs.list', { all, limit, offset });
      line.print(runs, () => runs.map((run) => listed(run, all)).join('\n') || 'No Runs yet.');
    });

  command
    .command('show <id>')
    .description('show a Run and its requests')
    .option('--wait', 'wait for its end, and exit with its outcome or 3 on timeout')
    .option('--timeout-ms <n>', 'how long to wait', wholeNumber(0, 2_147_483_647), 600_000)
    .action(async (id: string, { wait, timeoutMs }: { wait?: boolean; timeoutMs: number }) => {
      if (wait) return follow(id, false, timeoutMs);
      const run = await line.call('runs.show', { id });
      line.print(run, () => runReport(run));
    });

  command
    .command('watch <id>')
    .description('print each change until a Run ends, and exit with its outcome')
    .action((id: string) => follow(id, true));

  command
    .command('cancel <id>')
    .description("stop a Run's own work and withdraw its sign-offs")
    .action(async (id: string) => {
      await line.call('runs.cancel', { id });
      const run = await line.call('runs.show', { id });
      line.print(run, () => `Run ${id}: ${outcomeOf(run)}${run.error ? ` - ${run.error}` : ''}`);
    });
}

function listed(run: RunRecord, withProject = false): string {
  const { executed, reused, wallMs } = run.summary;
  const totals = `executed ${executed.total}, reused ${reused.total}, ${duration(wallMs)}`;
  return [run.id, run.createdAt, outcomeOf(run), totals, ...(withProject ? [run.repoPath] : [])].join('  ');
}
