import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, sessionCommand } from '../session-command.ts';

interface Options extends FollowOptions {
  to: string;
  comment?: string;
  request?: string;
  by?: string;
}

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('make the decision that a session waits for')
    .requiredOption('--to <state>', 'the choice: a state, or for an unknown outcome happened, retry or fail')
    .option('--comment <text>', 'a comment, for the record and for the agent')
    .option('--request <id>', 'decide this request only (default: the one pending when the command starts)')
    .option('--by <name>', 'who decides (default: the name set in the inbox, else your user name)')
    .action(async (session: string, options: Options) => {
      const { to, comment, request, by } = options;
      await checkWorkflow(line, session, options.workflow);
      const asOf = performance.timeOrigin;
      await follow(line, options, () =>
        line.call('sessions.decide', { session, to, comment, request, by, asOf, wait: true }),
      );
    });
}
