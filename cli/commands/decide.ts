import type { Command } from 'commander';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, parseVariables, sessionCommand } from '../session-command.ts';

interface Options extends FollowOptions {
  to: string;
  comment?: string;
  values?: JsonObject;
  request?: string;
  by?: string;
}

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('make the decision that a session waits for')
    .requiredOption('--to <state>', 'the choice: a state, or for an unknown outcome happened, retry or fail')
    .option('--comment <text>', 'a comment, for the record and for the agent')
    .option('--values <json>', "for a server's question: its form, filled in", parseVariables)
    .option('--request <id>', 'decide this request only (default: the one pending when the command starts)')
    .option('--by <name>', 'who decides (default: the name set in the inbox, else your user name)')
    .action(async (session: string, options: Options) => {
      const { to, comment, values, request, by } = options;
      await checkWorkflow(line, session, options.workflow);
      const asOf = performance.timeOrigin;
      await follow(line, options, () =>
        line.call('sessions.decide', { session, to, comment, values, request, by, asOf, wait: true }),
      );
    });
}
