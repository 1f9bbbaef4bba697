import { text } from 'node:stream/consumers';
import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type ModelFacts, PROTOCOLS, type Protocol } from '#core/workspace/settings/endpoint.ts';
import { PRESETS } from '#core/workspace/settings/presets.ts';
import type { CommandLine } from '../command-line.ts';

interface AddOptions {
  model: string;
  name?: string;
  url?: string;
  protocol?: Protocol;
  keyStdin?: boolean;
  contextTokens?: number;
  prices?: ModelFacts['prices'];
  replace?: boolean;
}

export function define(command: Command, line: CommandLine): void {
  command.description('Set up and test model providers');

  command
    .command('status', { isDefault: true })
    .description('Show the saved providers and the model that a session would use')
    .action(() => showStatus(line));

  command
    .command('add')
    .description('Save a provider')
    .addArgument(new Argument('<preset>', 'the kind of provider').choices(Object.keys(PRESETS)))
    .requiredOption('--model <id>', 'the model to use where a workflow names none')
    .option('--name <name>', "the provider's name (default: the preset's)")
    .option('--url <address>', "the API's address (default: the preset's)")
    .addOption(new Option('--protocol <protocol>', "the API that it speaks (default: the preset's)").choices(PROTOCOLS))
    .option('--key-stdin', 'read the API key from standard input')
    .option('--context-tokens <count>', "the model's context window", Number)
    .option('--prices <rates>', 'US dollars per million tokens: input,output[,cache read[,cache write]]', parsePrices)
    .option('--replace', 'replace the provider of that name')
    .action((preset: keyof typeof PRESETS, options: AddOptions) => add(line, preset, options));

  command
    .command('remove <provider>')
    .description('Remove a provider and its key')
    .action(async (name: string) => {
      await line.call('models.remove', { name });
      line.print({ removed: name }, () => `Removed ${name}.`);
    });

  command
    .command('default <provider>')
    .description('Choose the default provider')
    .action(async (name: string) => {
      await line.call('models.setDefault', { name });
      line.print({ default: name }, () => `${name} is the default provider.`);
    });

  command
    .command('list [provider]')
    .description('Ask a provider for its models (default: the one that a session would use)')
    .action(async (provider?: string) => {
      const models = await line.call('models.list', { provider });
      line.print(models, () => models.map(({ id }) => id).join('\n') || 'The provider lists no models.');
    });

  command
    .command('test [provider]')
    .description('Try a model with a real tool call (default: the one that a session would use)')
    .option('--model <id>', 'the model to try')
    .action(async (provider: string | undefined, { model }: { model?: string }) => {
      const result = await line.call('models.test', { provider, model });
      line.print(result, () => result.message);
      if (!result.ok) process.exitCode = 1;
    });
}

async function showStatus(line: CommandLine): Promise<void> {
  const { providers } = await line.call('models.providers', {});
  const status = await line.call('models.status', {});
  line.print({ status, providers }, () => {
    const summary = status.ready
      ? `Sessions use ${status.model} at ${status.baseUrl}, from ${status.provider ? `the provider ${status.provider}` : 'the ARCHMAX_* variables'}.`
      : status.problem;
    const rows = providers.map(
      ({ name, model, baseUrl, hasKey, isDefault }) =>
        `  ${name}: ${model} at ${baseUrl} (${hasKey ? 'key saved' : 'no key'}${isDefault ? ', default' : ''})`,
    );
    return [summary, ...(rows.length > 0 ? ['', 'Providers:', ...rows] : [])].join('\n');
  });
}

async function add(line: CommandLine, presetName: keyof typeof PRESETS, options: AddOptions): Promise<void> {
  const preset = PRESETS[presetName];
  const {
    name = presetName,
    url: baseUrl = preset.baseUrl,
    protocol = preset.protocol,
    model,
    contextTokens,
    prices,
    replace,
  } = options;
  if (!baseUrl) throw new SignalboxError('usage', "Give the server's address with --url.");
  // Never an argument, which the shell's history and the process list would keep.
  const apiKey = options.keyStdin ? (await text(process.stdin)).trim() : undefined;
  if (apiKey === '' || (!apiKey && preset.needsKey && !replace)) {
    throw new SignalboxError('usage', 'No key was given. Pipe it in, with --key-stdin.');
  }
  const provider = { name, protocol, baseUrl, model, models: [{ id: model, contextTokens, prices }] };
  await line.call('models.save', { provider, apiKey, replace });
  line.print({ saved: name }, () => `Saved ${name}. Try it with: signalbox models test ${name}`);
}

function parsePrices(rates: string): ModelFacts['prices'] {
  if (!/^[\d.]+(, ?[\d.]+){1,3}$/.test(rates)) throw new InvalidArgumentError('Give two to four numbers, as in 3,15.');
  const [input = 0, output = 0, cacheRead, cacheWrite] = rates.split(',').map(Number);
  return { input, output, cacheRead, cacheWrite };
}
