import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, sessionCommand } from '../session-command.ts';

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('ask a session about its pending decision, which stays pending')
    .argument('<message...>', 'what to ask')
    .action(async (session: string, words: string[], options: FollowOptions) => {
      await checkWorkflow(line, session, options.workflow);
      await follow(line, options, () => line.call('sessions.reply', { session, message: words.join(' '), wait: true }));
    });
}
