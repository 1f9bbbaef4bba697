import type { Command } from 'commander';
import { type Choosing, choosingSessions, chosenSessions, reportEach } from '../chosen-sessions.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  choosingSessions(command)
    .description('move parked sessions to the current version of their workflow')
    .action(async (named: string[], options: Choosing) => {
      const sessions = await chosenSessions(line, named, options, ({ awaiting }) => awaiting !== undefined);
      reportEach(line, await line.call('sessions.moveAll', { sessions }));
    });
}
