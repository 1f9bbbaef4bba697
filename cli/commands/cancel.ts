import type { Command } from 'commander';
import { type Choosing, choosingSessions, chosenSessions, reportEach } from '../chosen-sessions.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  choosingSessions(command)
    .description('end the turns of sessions that run, wait or were stopped by an error')
    .action(async (named: string[], options: Choosing) => {
      const sessions = await chosenSessions(
        line,
        named,
        options,
        ({ classification, stop }) => classification === 'open' || stop !== undefined,
      );
      reportEach(line, await line.call('sessions.cancelAll', { sessions }));
    });
}
