import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { variableNameIssue } from '#core/domain/workflow/variables.ts';
import type { CommandLine } from '../command-line.ts';
import { follow, parseVariables } from '../session-command.ts';
import { paint } from '../session-text.ts';

interface Options {
  trigger?: string;
  variables?: JsonObject;
  file?: string[];
  session?: string;
  sessionPath?: string;
  model?: string;
  replay?: string;
  verbose?: boolean;
}

export function define(command: Command, line: CommandLine): void {
  command
    .description('run one turn of a workflow, and print its reply')
    .usage('[workflow] <prompt...> [options]')
    .argument('<words...>', 'the workflow (unless there is only one), then the prompt')
    .option('--trigger <id>', 'the trigger to fire (default: manual)')
    .option('--variables <json>', 'variables for the session, as a JSON object', parseVariables)
    .option(
      '--file <variable=path>',
      'attach a file, and set the variable to its path; repeatable',
      (file, files: string[] | undefined) => [...(files ?? []), file],
    )
    .option('--session <id>', 'continue this session, or start it under this id')
    .option('--session-path <path>', 'take the session id from this dotted path in the variables')
    .option('--model <id>', 'use this model in place of those that the workflow names')
    .option('--replay <recording>', 'take the replies, and any input not given, from tests/<recording>.recording.yaml')
    .option('--verbose', 'also print each event as a line of JSON')
    .addHelpText('after', '\nExits with 0 when the session completes or parks, and 1 when it is rejected or fails.')
    .action(async (words: string[], options: Options) => {
      const { session, sessionPath, model, replay } = options;
      const { workflow, ...target } = await line.call('sessions.target', { word: words[0] ?? '' });
      const start =
        replay === undefined ? undefined : await line.call('sessions.recordedStart', { workflow, name: replay });
      const trigger = options.trigger ?? start?.trigger ?? 'manual';
      const variables = options.variables ?? start?.variables;
      const message = words.slice(target.isNamed ? 1 : 0).join(' ') || (start?.message ?? '');
      if (message.trim() === '')
        throw new SignalboxError('usage', 'The prompt is empty. Say what the workflow should do.');
      const files = await readFiles(options);
      const replies =
        replay === undefined ? ({ kind: 'provider', model } as const) : ({ kind: 'recording', name: replay } as const);

      if (target.canRun) console.error(await header(line, workflow, replay, model ?? target.model));
      await follow(line, options, () =>
        line.call('sessions.send', {
          workflow,
          trigger,
          message,
          variables,
          files,
          session,
          sessionPath,
          replies,
          wait: true,
        }),
      );
    });
}

async function header(line: CommandLine, workflow: string, recording?: string, named?: string): Promise<string> {
  const status = recording === undefined && (await line.call('models.status', { model: named }));
  const source = status ? `model      ${status.ready ? status.model : 'none'}` : `recording  ${recording}`;
  const place = line.core.postgres ? `database   ${line.core.postgres.place}` : `directory  ${line.workspace.root}`;
  return paint('dim', `workflow   ${workflow}\n${place}\n${source}`);
}

async function readFiles({
  file: arguments_ = [],
  variables = {},
}: Options): Promise<Record<string, { name: string; base64: string }>> {
  const files: Record<string, { name: string; base64: string }> = {};
  for (const argument of arguments_) {
    const refuse = (why: string): SignalboxError => new SignalboxError('usage', `--file ${argument}: ${why}.`);
    const [, variable, path] = /^(.*?)=(.+)$/s.exec(argument) ?? [];
    if (variable === undefined || path === undefined) throw refuse('write it as <variable>=<path>');
    const issue = variableNameIssue(variable);
    if (issue) throw refuse(issue);
    if (Object.hasOwn(files, variable) || Object.hasOwn(variables, variable))
      throw refuse(`'${variable}' is given twice`);
    try {
      // A pipe or a device has no size to go by.
      const content = await buffer(createReadStream(path, { end: MAX_FILE_BYTES, highWaterMark: 2 ** 20 }));
      if (content.length > MAX_FILE_BYTES)
        throw new Error(`it is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB`);
      files[variable] = { name: basename(path), base64: content.toString('base64') };
    } catch (error) {
      throw refuse(`the file cannot be read (${messageOf(error)})`);
    }
  }
  return files;
}
