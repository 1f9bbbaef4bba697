import { type Command, InvalidArgumentError } from 'commander';
import { hasCode, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Choosing } from '#core/domain/session/choices.ts';
import { readText } from '#core/platform/storage/files.ts';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow, follow, type FollowOptions, parseVariables, sessionCommand } from '../session-command.ts';

interface Options extends FollowOptions, Choosing {
  comment?: string;
  values?: JsonObject;
  set?: JsonObject;
  request?: string;
  by?: string;
  acceptChanges?: true | string;
}

function addCorrection(text: string, set: JsonObject = {}): JsonObject {
  if (text.trimStart().startsWith('{')) return { ...set, ...parseVariables(text) };
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name)
    throw new InvalidArgumentError('Write it as amount=7000, scratchpad/reply.md=@reply.md, or a JSON object.');
  if (!value.startsWith('@')) return { ...set, [name]: value };
  const { text: content, problem = 'There is no such file.' } = readText(value.slice(1));
  if (content === undefined) throw new InvalidArgumentError(`${value.slice(1)}: ${problem}`);
  return { ...set, [name]: content };
}

export function define(command: Command, line: CommandLine): void {
  sessionCommand(command)
    .description('make the decision that a session waits for')
    .option('--choice <name>', 'the choice: approve, reject or refine, or its description, or its number')
    .option('--to <state>', 'the choice by where it leads: a state, or for an unknown outcome happened, retry or fail')
    .option('--comment <text>', 'a comment, for the record and for the agent')
    .option(
      '--set <name=value>',
      'correct a variable or a file as you approve; name=@path reads the value from a file',
      addCorrection,
    )
    .option('--values <json>', "for a server's question: its form, filled in", parseVariables)
    .option('--request <id>', 'decide this request only (default: the one pending when the command starts)')
    .option('--by <name>', 'who decides (default: the name set in the inbox, else your user name)')
    .option(
      '--accept-changes [id]',
      'decide although evidence has changed or a message has come; with an id, only on the changes shown under it',
    )
    .action(async (session: string, options: Options) => {
      const { choice, to, comment, values, set, request, by, acceptChanges } = options;
      if ((choice ?? to) === undefined) throw new SignalboxError('usage', 'Name the choice, with --choice or --to.');
      await checkWorkflow(line, session, options.workflow);
      const deciding = {
        session,
        choice,
        to,
        comment,
        values,
        set,
        request,
        by,
        asOf: performance.timeOrigin,
        wait: true,
      };
      await follow(line, options, () =>
        line.call('sessions.decide', deciding).catch(async (refusal: unknown) => {
          if (!hasCode(refusal, ['evidence-changed', 'unread-message'])) throw refusal;
          const { id, seen } = await (await import('../request-changes.ts')).showChanges(line, session);
          if (acceptChanges === true || acceptChanges === id)
            return line.call('sessions.decide', { ...deciding, ...seen });
          (refusal as Error).message += ` To decide on what is shown, add --accept-changes ${id}`;
          throw refusal;
        }),
      );
    });
}
