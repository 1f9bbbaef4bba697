import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, sessionCommand } from '../session-command.ts';

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('continue a session that was interrupted, or whose model failed')
    .addHelpText('after', '\nNo finished call is repeated. One that may have taken effect becomes a decision instead.')
    .action(async (session: string, options: FollowOptions) => {
      await checkWorkflow(line, session, options.workflow);
      await follow(line, options, () => line.call('sessions.resume', { session, wait: true }));
    });
}
