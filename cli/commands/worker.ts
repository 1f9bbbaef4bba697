import type { Command } from 'commander';
import type { Need } from '#core/workspace/core.ts';
import type { CommandLine } from '../command-line.ts';
import { drainOption } from '../serve/drain-option.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('run the sessions of a workspace on several machines')
    .description(
      'Run sessions from the database of SIGNALBOX_DATABASE_URL, on the version that was last published there. Start as many workers as you need.',
    )
    .option(
      '--has <thing>',
      'something in this folder that sessions need, such as mount:outbox, server:crm or project; repeatable',
      (need, needs: Need[] | undefined) => [...(needs ?? []), need as Need],
    )
    .addOption(drainOption())
    .action(async ({ has = [], drainSeconds }: { has?: Need[]; drainSeconds: number }) => {
      const { work } = await import('../serve/work.ts');
      await work({ root: line.root ?? '.', has, drainSeconds, env: line.env });
    });
}
