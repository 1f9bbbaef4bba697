import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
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
      const [{ exportSession }, { sessionFolder }, { secretsOf }] = await Promise.all([
        import('#core/features/archive/export.ts'),
        import('#core/adapters/journal/read.ts'),
        import('#core/workspace/config/secrets.ts'),
      ]);
      const { workspace } = line;
      const contentOf = (id: string): Promise<Uint8Array> => exportSession(workspace, id, secretsOf(workspace).all);
      if (out === undefined) return void process.stdout.write(await contentOf(sessions[0] ?? ''));

      mkdirSync(out, { recursive: true });
      const written: { sessionId: string; file: string }[] = [];
      for (const sessionId of sessions) {
        try {
          // Its folder's name is one that every disk can hold, and that no other session has.
          const file = join(out, `${basename(await sessionFolder(workspace, sessionId))}.json`);
          writeFileSync(file, await contentOf(sessionId));
          written.push({ sessionId, file });
        } catch (error) {
          line.warnOfFailure(`${sessionId}: ${messageOf(error)}`);
        }
      }
      line.print(written, () => written.map(({ file }) => file).join('\n'));
    });
}
