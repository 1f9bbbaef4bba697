import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('bring back what "signalbox backup" wrote, repeating no effect')
    .argument('<file>', 'the backup')
    .option('--force', 'move the sessions that are here aside')
    .action(async (file: string, options: { force?: boolean }) => {
      const { restore } = await import('#core/features/operations/restore.ts');
      const restored = await restore(line.workspace, file, options);
      const { madeAt, unfinished, droppedFirings, replaced, copyOf } = restored;
      line.print(restored, () =>
        [
          `Restored the backup of ${madeAt}.`,
          unfinished.length > 0 &&
            `${unfinished.length} unfinished session(s) may have gone on since, so each asks before it acts outside.`,
          droppedFirings.length > 0 &&
            `${droppedFirings.length} firing(s) that waited then may have run since, and are not started.`,
          replaced && `What was here is in ${replaced}.`,
          copyOf && `It was made in another folder, ${copyOf}. Nothing fires here until you run "signalbox adopt".`,
        ]
          .filter(Boolean)
          .join('\n'),
      );
    });
}
