import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('write the sessions, decisions and automation records to one file, also while they run')
    .argument('<file>', 'the file to write; an earlier backup there is replaced')
    .action(async (given: string) => {
      const { backUp } = await import('#core/features/operations/backup.ts');
      const file = resolve(given);
      const { sessions } = await backUp(line.workspace, file);
      line.print({ file, sessions }, () => `Backed up ${sessions} session(s) to ${file}.`);
    });
}
