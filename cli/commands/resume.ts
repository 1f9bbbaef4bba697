import type { Command } from 'commander';
import { isResumable, type Summary } from '#core/domain/session/outcome.ts';
import { type Choosing, choosingSessions, chosenSessions, reportEach } from '../chosen-sessions.ts';
import type { CommandLine } from '../command-line.ts';
import { follow, type FollowOptions } from '../session-command.ts';

export function define(command: Command, line: CommandLine): void {
  choosingSessions(command)
    .description(
      'continue sessions that were interrupted, or whose model failed, or retry one whose step failed after approval',
    )
    .option('--verbose', 'for one session, also print each event as a line of JSON')
    .addHelpText('after', '\nNo finished call is repeated. One that may have taken effect becomes a decision instead.')
    .action(async (named: string[], options: Choosing & FollowOptions) => {
      const stalled = named.length > 0 ? [] : await line.call('sessions.stalled', {});
      const interrupted = new Set(stalled.flatMap(({ sessionId, needsWorker }) => (needsWorker ? [] : sessionId)));
      const canGoOn = ({ sessionId, exit }: Summary): boolean =>
        interrupted.has(sessionId) || (exit?.success === false && isResumable(exit));
      const sessions = await chosenSessions(line, named, options, canGoOn);
      const [session] = named;
      if (session !== undefined && named.length === 1)
        return follow(line, options, () => line.call('sessions.resume', { session, wait: true }));

      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void line.close());
      const results = await line.call('sessions.resumeAll', { sessions, wait: true });
      reportEach(line, results);
      if (results.some(({ status }) => status === 'failed' || status === 'rejected')) process.exitCode = 1;
    });
}
