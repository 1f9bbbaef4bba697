import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('make a copy of a workspace the live one')
    .description(
      'Make this copy of a workspace the live one, so that its sessions resume and its automation fires. Stop the original first, or both will do the same work.',
    )
    .action(async () => {
      const result = await line.call('workspaces.adopt', {});
      line.print(result, () =>
        result.copyOf === undefined
          ? 'This workspace is no copy. Nothing was changed.'
          : `This copy of ${result.copyOf} is live now. Do not run the original as well: both would do the same work.`,
      );
    });
}
