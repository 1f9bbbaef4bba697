import { mkdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type Choosing, choosingSessions, chosenSessions } from '../chosen-sessions.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  choosingSessions(command)
    .description('write sessions as files that the app can import')
    .option('--out <folder>', 'write one file for each session there (default: one session, to stdout)')
    .action(async (named: string[], { out, ...options }: Choosing & { out?: string }) => {
      if (out === undefined && named.length !== 1)
        throw new SignalboxError('usage', 'Name one session, or give a folder with --out.');
      const sessions = await chosenSessions(line, named, options);
      if (out === undefined) {
        const offer = await line.call('archive.export', { session: sessions[0] ?? '' });
        for await (const part of line.download(offer)) process.stdout.write(part);
        return;
      }

      mkdirSync(out, { recursive: true });
      const written: { sessionId: string; file: string }[] = [];
      for (const sessionId of sessions) {
        try {
          const offer = await line.call('archive.export', { session: sessionId });
          const file = join(out, `${offer.name}.json`);
          await writeFile(file, line.download(offer));
          written.push({ sessionId, file });
        } catch (error) {
          line.warnOfFailure(`${sessionId}: ${messageOf(error)}`);
        }
      }
      line.print(written, () => written.map(({ file }) => file).join('\n'));
    });
}
