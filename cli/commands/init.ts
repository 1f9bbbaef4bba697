import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('start a workspace from the samples')
    .description(
      'Copy the sample workflows, skills and data into a folder. If any of them is there already, nothing is written.',
    )
    .argument('[dir]', 'the folder, made if it is missing (default: the current folder)')
    .action(async (given: string | undefined) => {
      const root = resolve(given ?? line.root ?? '.');
      const files = await line.callWithoutFolder('app.copySamples', { folder: root });
      line.print({ root, files }, () =>
        [
          `Copied ${files.length} sample files to ${root}. In that folder, try:`,
          '',
          '  signalbox open             see the workflows, and run one with no key',
          '  signalbox validate --all   check them',
          '  signalbox doctor           check the set-up',
        ].join('\n'),
      );
    });
}
