import type { Command } from 'commander';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, parseVariables, sessionCommand } from '../session-command.ts';

interface Options extends FollowOptions {
  trigger: string;
  variables?: JsonObject;
  message?: string;
}

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('deliver an event to a session that waits for one')
    .requiredOption('--trigger <id>', "the event's id, declared or not")
    .option('--variables <json>', "the event's values, as a JSON object", parseVariables)
    .option('--message <text>', 'a message to go with it')
    .action(async (session: string, options: Options) => {
      const { trigger, variables, message } = options;
      await checkWorkflow(line, session, options.workflow);
      await follow(line, options, () =>
        line.call('sessions.deliver', { session, trigger, variables, message, wait: true }),
      );
    });
}
