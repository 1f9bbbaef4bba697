import { readFileSync, statSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { InputOf, OutputOf } from '#core/api/contract.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Stream } from '#core/platform/process/output.ts';
import { decode } from '#core/platform/storage/files.ts';
import type { CommandLine } from '../command-line.ts';
import { jsonObjectOption, printToolOutput } from '../review-output.ts';

type LogOptions = Omit<InputOf<'reviews.excerpt'>, 'requestId' | 'stream'> & { stream: Stream | 'both' };

interface SubmitOptions {
  verdict: 'GREEN' | 'RED';
  fields?: JsonObject;
  fieldsFile?: JsonObject;
  reviewer?: string;
}

export function define(command: Command, line: CommandLine): void {
  command.description('inspect the requests of a Run, and answer sign-offs');
  command.hook('preAction', () => void (line.failureExitCode = 2));
  const action = (usage: string, description: string): Command =>
    command.command(usage).description(description).option('--reviewer <name>', 'who acts (default: your user name)');

  command
    .command('list')
    .description('list the sign-offs that wait for a person')
    .option('--run <id>', 'only those that this Run asks for')
    .action(async ({ run }: { run?: string }) => {
      const waiting = await line.call('reviews.waiting', { runId: run });
      line.print(waiting, () => waiting.map(describeSignOff).join('\n') || 'No sign-off is waiting.');
    });

  command
    .command('show <id>')
    .description('show a request, with its result or with what a sign-off asks')
    .action(async (requestId: string) => {
      const request = await line.call('runs.request', { id: requestId });
      const waits = request.status === 'WAITING_HUMAN' || request.status === 'DEFERRED';
      const asked = waits ? await line.call('reviews.briefing', { requestId }) : undefined;
      const form = asked?.open && { tools: asked.tools, schemas: asked.schemas };
      line.print({ ...request, ...form }, () => describeRequest(request, form || undefined));
    });

  command
    .command('logs <id>')
    .description('show part of a runtime eval’s output')
    .addOption(new Option('--stream <name>', 'which output').choices(['stdout', 'stderr', 'both']).default('both'))
    .addOption(
      new Option('--tail <lines>', 'the last lines (default: 50, at most 200)')
        .argParser(Number)
        .conflicts(['start', 'end']),
    )
    .option('--start <line>', 'the first line of a range, from 1', Number)
    .option('--end <line>', 'the last line of a range', Number)
    .option('--search <text>', 'only the lines that hold this text')
    .action(async (requestId: string, { stream: wanted, ...query }: LogOptions) => {
      const streams: Stream[] = wanted === 'both' ? ['stdout', 'stderr'] : [wanted];
      const excerpts = await Promise.all(
        streams.map(async (stream) => ({
          stream,
          ...(await line.call('reviews.excerpt', { requestId, stream, ...query })),
        })),
      );
      line.print({ requestId, streams: excerpts }, () => excerpts.map(describeExcerpt).join('\n'));
    });

  action('claim <id>', 'take a sign-off, so that only you can act on it').action(async (requestId, { reviewer }) => {
    const signOff = await line.call('reviews.claim', { requestId, reviewer });
    line.print(signOff, () => `${signOff.evalId} is claimed by ${signOff.claim?.reviewer}.`);
  });

  action('unclaim <id>', 'give a sign-off back').action(async (requestId, { reviewer }) => {
    const signOff = await line.call('reviews.unclaim', { requestId, reviewer });
    line.print(signOff, () => `${signOff.evalId} is no longer claimed.`);
  });

  action('tool <id> <tool>', 'run a tool of a sign-off that you have claimed').action(
    async (requestId, tool, { reviewer }) => {
      const output = await line.call('reviews.runTool', { requestId, tool, reviewer });
      printToolOutput(line, output);
      if (output.isError) process.exitCode = 2;
    },
  );

  action('submit <id>', 'answer a sign-off that you have claimed')
    .addOption(new Option('--verdict <verdict>', 'your verdict').choices(['GREEN', 'RED']).makeOptionMandatory())
    .addOption(new Option('--fields <json>', 'the form’s fields').argParser(jsonObjectOption).conflicts('fieldsFile'))
    .option('--fields-file <path>', 'a JSON file that holds them', fieldsIn)
    .action(async (requestId: string, { fields, fieldsFile, ...options }: SubmitOptions) => {
      const request = await line.call('reviews.submit', { requestId, fields: fields ?? fieldsFile, ...options });
      line.print(request, () => `${request.evalId} [${request.id}]: ${options.verdict}`);
    });
}

function fieldsIn(path: string): JsonObject {
  try {
    if (statSync(path).size > 1024 * 1024) throw new Error('The file is larger than any result may be.');
    return jsonObjectOption(decode(readFileSync(path)));
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function describeSignOff({ id, evalId, title, status, claim }: OutputOf<'reviews.waiting'>[number]): string {
  return `${id}  ${status}  ${evalId}: ${title}${claim ? ` (claimed by ${claim.reviewer})` : ''}`;
}

function describeRequest(
  request: OutputOf<'runs.request'>,
  form?: { tools: { name: string; description: string }[]; schemas: Record<string, JsonObject> },
): string {
  const { verdict: _verdict, stdout, stderr, ...fields } = request.result ?? ({} as JsonObject);
  const facts = {
    Instruction: request.payload.instruction.trim(),
    Waiting: request.blockedReason,
    Error: request.error && `${request.errorCode}: ${request.error}`,
    'Claimed by': request.claim?.reviewer,
    'Made by': request.provenance?.reviewer ?? request.provenance?.model ?? request.argv?.join(' '),
    'Made at': request.producedAt,
    'Reused from': request.source?.requestId,
    Result: Object.keys(fields).length > 0 && JSON.stringify(fields, null, 2),
    Output: (stdout || stderr) && `signalbox request logs ${request.id}`,
    Conversation: request.provenance?.sessionId && `signalbox session show ${request.id}`,
    Tools: form?.tools.map(({ name, description }) => `\n  ${name}: ${description}`).join(''),
    'Fields with GREEN': form && JSON.stringify(form.schemas.GREEN),
    'Fields with RED': form && JSON.stringify(form.schemas.RED),
  };
  const lines = Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${value as string}` : []));
  return [`${request.evalId} [${request.id}]: ${request.status}`, request.title, ...lines].join('\n');
}

function describeExcerpt({
  stream,
  lines,
  totalLines,
  source,
  live,
}: OutputOf<'reviews.excerpt'> & { stream: Stream }): string {
  if (source === 'none') return `${stream}: no log exists`;
  const notes = [
    `${lines.length} of ${totalLines} lines`,
    live && 'still being written',
    source === 'audit' && 'the raw log is gone, and only its first 128 KiB were kept',
  ];
  const numbered = lines.map(({ number, text }) => `${String(number).padStart(6)}  ${text}`);
  return [`${stream} (${notes.filter(Boolean).join('; ')})`, ...numbered].join('\n');
}
