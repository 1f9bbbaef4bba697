import type { Command } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { countProblems, formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import type { Validation } from '#core/features/checks/validation.ts';
import type { CommandLine } from '../command-line.ts';
import { printable } from '../printable.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('check a workflow without running it')
    .argument('[workflow]', 'its slug; not needed when there is only one')
    .option('--all', 'check every workflow')
    .action(async (named: string | undefined, { all }: { all?: boolean }) => {
      if (all && named !== undefined) throw new SignalboxError('usage', 'Name a workflow or pass --all, not both.');
      const every = all ? await line.call('workflows.slugs', {}) : [];
      const results: Validation[] = [];
      for (const workflow of every.length > 0 ? every : [await line.call('workflows.choose', { named })]) {
        results.push(await line.call('workflows.validate', { workflow }));
      }
      line.print(all ? results : results[0], () => {
        // A problem of the workspace comes with every workflow, and is listed once.
        const problems = new Set(results.flatMap(({ diagnostics }) => diagnostics.map(formatDiagnostic)));
        if (problems.size > 0) console.error(printable([...problems].join('\n')));
        return results.map((result) => `${all ? `${result.workflow}: ` : ''}${verdict(result)}`).join('\n');
      });
      if (!results.every(({ valid }) => valid)) process.exitCode = 1;
    });
}

function verdict({ valid, diagnostics }: Validation): string {
  const { errors, warnings } = countProblems(diagnostics);
  return `${valid ? 'valid' : 'invalid'} — ${errors} error(s), ${warnings} warning(s)`;
}
