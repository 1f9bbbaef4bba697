import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('check the set-up')
    .description(
      'Check the state directory, the model, and the workflows, mounts and MCP servers of a folder. Nothing is run, and nothing is contacted but the database of SIGNALBOX_DATABASE_URL.',
    )
    .addHelpText(
      'after',
      '\nWith --repo, the .artf declarations are checked too. Exits with 1 on an error; a warning exits with 0.',
    )
    .action(async () => {
      line.failureExitCode = 2;
      const checks = await line.call('app.doctor', { declarations: line.root !== undefined });
      const ok = checks.every(({ status }) => status !== 'error');
      line.print({ ok, checks }, () =>
        checks
          .map(
            ({ status, check, message }) =>
              `${status.padEnd(9)}${check.padEnd(17)}${message.replaceAll('\n', `\n${' '.repeat(26)}`)}`,
          )
          .join('\n'),
      );
      if (!ok) process.exitCode = 1;
    });
}
