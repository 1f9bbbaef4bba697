import { type Command, Option } from 'commander';
import { MAX_PARALLEL, MAX_REPEAT } from '#core/domain/experiments/experiments.ts';
import type { CommandLine } from '../command-line.ts';
import type { TestOptions } from '../run-cases.ts';
import { wholeNumber } from '../verification/options.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description("run a workflow's cases")
    .argument('[workflow]', 'its slug; not needed when there is only one')
    .argument('[filter]', 'only the cases whose path has this in it')
    .option('--all', 'run the cases of every workflow')
    .option('--replay', 'play saved replies: no model and no outside effect')
    .addOption(new Option('--record', 'save the replies of each case that passes').conflicts('replay'))
    .option(
      '--model <id>',
      "use this model in place of the workflow's; give several to compare them",
      (id: string, earlier?: string[]) => [...(earlier ?? []), id],
    )
    .option('--repeat <times>', 'run each case this often', wholeNumber(1, MAX_REPEAT))
    .option('--parallel <cases>', 'run this many at once', wholeNumber(1, MAX_PARALLEL))
    .option(
      '--baseline <experiment>',
      "fail only on a regression from this experiment: its number, or a file of --json's output",
    )
    .option('--junit <file>', 'also write a JUnit report')
    .option('--verbose', 'also print each event as a line of JSON')
    .action(async (first: string | undefined, second: string | undefined, options: TestOptions) => {
      const { runCases } = await import('../run-cases.ts');
      await runCases(
        line,
        [first, second].filter((word) => word !== undefined),
        options,
      );
    });
}
