import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { hasCode, messageOf } from '#core/domain/basics/errors.ts';
import manifest from '../package.json' with { type: 'json' };
import { type CommandModule, CommandLine } from './command-line.ts';

/** Each is a file in `commands/`, listed under its heading in `--help`. */
const GROUPS: Record<string, string[]> = {
  'Workflows:': [
    'run',
    'batch',
    'validate',
    'prove',
    'diff',
    'test',
    'sessions',
    'stats',
    'inbox',
    'decide',
    'reply',
    'deliver',
    'resume',
    'cancel',
    'move',
    'export',
  ],
  'Artifacts:': ['verify', 'status', 'runs', 'request', 'session', 'config', 'cache', 'tools', 'prune'],
  'Application:': ['init', 'open', 'serve', 'mcp', 'models', 'connections', 'doctor', 'adopt', 'backup', 'restore'],
  'Team:': ['people', 'tokens', 'remote', 'publish', 'worker', 'migrate'],
};

/** These work on the folder itself, or are hosts. With SIGNALBOX_DATABASE_URL, the others work on what is published there. */
// prettier-ignore
const LOCAL = new Set([
  'validate', 'prove', 'diff', 'test', 'init', 'open', 'serve', 'models', 'doctor', 'adopt', 'remote',
  'verify', 'status', 'runs', 'request', 'session', 'config', 'cache', 'tools', 'publish', 'worker', 'migrate',
]);

function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('The option is given twice.');
  return value;
}

/** The first word after the options of every command. */
function leadingWord(program: Command, [word, ...rest]: string[]): string | undefined {
  const option = program.options.find(({ short, long }) => word && (word === short || word === long));
  return option ? leadingWord(program, rest.slice(Number(option.required))) : word;
}

async function buildProgram(line: CommandLine, argv: string[]): Promise<Command> {
  const program = new Command('signalbox')
    .description(manifest.description)
    .version(manifest.version)
    .option('--root, --repo <dir>', 'the workspace folder (default: the current folder)', once)
    .option('--state-dir <dir>', 'where settings and verification records live (default: SIGNALBOX_HOME)', once)
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      outputError(text, write) {
        if (argv.includes('--json')) console.log(JSON.stringify({ error: text.replace(/^error: /, '').trim() }));
        else write(text);
      },
    })
    .exitOverride()
    .hook('preAction', async (_, command) => {
      line.configure(program.opts());
      const [name = ''] = program.args;
      const { sessions, expose } = command.opts();
      const isLocal = LOCAL.has(name) || (name === 'prune' && !sessions) || (name === 'mcp' && !expose);
      if (line.env.SIGNALBOX_DATABASE_URL && !isLocal)
        await (await import('#core/features/cluster/hosts.ts')).hostCommand(line.core, line.root ?? '.');
    });

  const all = Object.entries(GROUPS).flatMap(([group, names]) => names.map((name) => ({ group, name })));
  // Loading only the command that leads the line keeps start-up short.
  const word = leadingWord(program, argv);
  const leading = all.filter(({ name }) => name === word);
  for (const { group, name } of leading.length > 0 ? leading : all) {
    const module: CommandModule = await import(`./commands/${name}.ts`);
    module.define(program.command(name).helpGroup(group).showHelpAfterError(`try signalbox ${name} --help`), line);
  }
  return program;
}

async function main(argv: string[]): Promise<void> {
  const line = new CommandLine();
  let command = '';
  try {
    const program = await buildProgram(line, argv);
    program.hook('preSubcommand', (_, chosen) => void (command = chosen.name()));
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      const misuse = hasCode(error, ['usage', 'invalid-request']);
      line.fail(messageOf(error), misuse ? 2 : line.failureExitCode);
      if (misuse) console.error(`try signalbox ${command} --help`);
    }
  } finally {
    await line.close();
  }
}

// With nothing left to do or write, leave at once: the system frees the heap sooner than Node.js does.
process.once('beforeExit', () => process.exit());
void main(process.argv.slice(2));
