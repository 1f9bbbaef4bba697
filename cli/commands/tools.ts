import { type Command, Option } from 'commander';
import type { InputOf, OutputOf } from '#core/api/contract.ts';
import type { CommandLine } from '../command-line.ts';
import { jsonObjectOption, printToolOutput } from '../review-output.ts';

type CheckOptions = Omit<InputOf<'reviews.checkTools'>, 'evalId' | 'artifactId'> & { eval?: string; artifact?: string };

export function define(command: Command, line: CommandLine): void {
  command.description('check declared review tools, or try a built-in on this folder');
  command.hook('preAction', () => void (line.failureExitCode = 2));

  command
    .command('check [eval]')
    .description('say whether tools can be called; run nothing without --execute')
    .addOption(new Option('--eval <id>', 'the tools that this eval is offered'))
    .option('--artifact <name>', 'the tools of this Artifact and its children')
    .addOption(new Option('--audience <who>', 'only Agent or Human tools').choices(['agent', 'human']))
    .option('--tool <name>', 'only this tool')
    .option('--execute', 'call the tool')
    .option('--args <json>', 'the arguments of that call', jsonObjectOption)
    .action(async (named: string | undefined, { eval: evalId, artifact, ...options }: CheckOptions, check: Command) => {
      if (named && evalId) check.error('error: name the eval once, as an argument or with --eval');
      const report = await line.call('reviews.checkTools', {
        ...options,
        evalId: named ?? evalId,
        artifactId: artifact,
      });
      line.print(report, () => report.tools.map(describeTool).join('\n') || 'No tools are declared here.');
      if (report.result && !line.json) printToolOutput(line, report.result);
      if (!report.ok) process.exitCode = 1;
    });

  const builtin = (usage: string, description: string): Command => command.command(usage).description(description);
  const run = async (request: InputOf<'reviews.runBuiltin'>): Promise<void> => {
    const output = await line.call('reviews.runBuiltin', request);
    printToolOutput(line, output);
    if (output.isError) process.exitCode = 1;
  };
  builtin('read <path>', 'read lines of a text file')
    .option('--offset <line>', 'the first line, from 1', Number)
    .option('--limit <lines>', 'how many lines (default: 80)', Number)
    .action((path, options) => run({ builtin: 'read', input: { path, ...options } }));
  builtin('list [path]', 'list a folder')
    .option('--offset <entries>', 'how many entries to skip', Number)
    .option('--limit <entries>', 'how many entries (default: 200)', Number)
    .action((path = '', options) => run({ builtin: 'list', input: { path, ...options } }));
  builtin('glob <pattern> [path]', 'find files by path').action((pattern, path = '') =>
    run({ builtin: 'glob', input: { pattern, path } }),
  );
  builtin('grep <pattern> [path]', 'find lines by regular expression')
    .option('--glob <pattern>', 'search only these files')
    .option('--case-insensitive', 'ignore letter case')
    .option('--max-results <count>', 'how many matches (default: 200)', Number)
    .action((pattern, path = '', options) => run({ builtin: 'grep', input: { pattern, path, ...options } }));
  builtin('section <path> <heading>', 'read one section of a Markdown file').action((path, heading) =>
    run({ builtin: 'section', args: [path, heading] }),
  );
  builtin('help <program> [subcommands...]', 'show a program’s --help').action((program, subcommands) =>
    run({ builtin: 'help', args: [program, ...subcommands] }),
  );
  builtin('open <target>', 'open a file, folder or web address').action((target) =>
    run({ builtin: 'open', args: [target] }),
  );
}

function describeTool({ name, audience, description, error }: OutputOf<'reviews.checkTools'>['tools'][number]): string {
  return `${error ? 'NOT READY' : 'ready    '}  ${name} (${audience}): ${error ?? description}`;
}
