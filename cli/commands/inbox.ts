import type { Command } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Decided } from '#core/features/inbox/history.ts';
import type { Heading, Item } from '#core/features/inbox/queue.ts';
import type { CommandLine } from '../command-line.ts';
import { choiceOption, oneLine } from '../session-text.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('list what waits for a person, or what was decided')
    .option('--history', 'list who decided what and when, newest first')
    .option('--csv', 'with --history: as CSV that is safe to open in a spreadsheet')
    .action(async ({ history, csv }: { history?: boolean; csv?: boolean }) => {
      if (csv && !history) throw new SignalboxError('usage', '--csv exports the history. Add --history.');
      if (csv && line.json) throw new SignalboxError('usage', 'Choose one of --csv and --json.');
      await (history ? printHistory(line, csv) : printQueue(line));
    });
}

async function printQueue(line: CommandLine): Promise<void> {
  const { items, problems } = await line.call('inbox.list', {});
  for (const { message } of problems) console.error(`error: ${message}`);
  if (problems.length > 0) process.exitCode = 1;
  else if (items.length === 0) console.error('Nothing is waiting.');
  line.print(items, () => items.map(describeItem).join('\n\n'));
}

async function printHistory(line: CommandLine, csv = false): Promise<void> {
  const { text } = await line.call('inbox.export', { format: csv ? 'csv' : 'json' });
  if (csv) return void process.stdout.write(text);
  const records: Decided[] = JSON.parse(text);
  if (records.length === 0) console.error('Nothing has been decided yet.');
  line.print(records, () => records.map(describeRecord).join('\n\n'));
}

function headline({ title, subject, source }: Heading): string {
  return oneLine(`${title}${subject ? `: ${subject}` : ''} (${source})`);
}

/** An id is anyone's text, and these lines get pasted into a shell. One that would need quoting is left to type. */
function argument(id: string, placeholder: string): string {
  return /^\w[\w.@+:-]*$/.test(id) ? id : placeholder;
}

function describeItem(item: Item): string {
  const { id, kind, session = '', askedAt, choices, resumeAt, stopped } = item;
  const target = argument(session, '<session>');
  const options = choices.map((choice) => choiceOption(choices, choice));
  // One that shares its target with another is named by `--choice`.
  const flag = options.every((option) => option.startsWith('--to ')) ? '--to ' : '';
  const width = Math.max(0, ...options.map(({ length }) => length));
  const howToAnswer = stopped
    ? `resume --item ${id}`
    : kind === 'sign-off'
      ? `request claim ${id}`
      : kind === 'input'
        ? `deliver ${target} --trigger manual --message <text>`
        : `decide ${target} --request ${id} ${flag}<choice>`;
  const facts = [kind, `since ${askedAt}`, resumeAt && `wakes ${resumeAt}`, session && `session ${oneLine(session)}`];
  return [
    headline(item),
    `  ${facts.filter(Boolean).join(' · ')}`,
    ...(stopped ? [`  ${oneLine(stopped.reason)}`] : []),
    ...choices.map(
      ({ description }, index) => `    ${options[index]?.padEnd(width).slice(flag.length)}  ${oneLine(description)}`,
    ),
    `  signalbox ${howToAnswer}`,
  ].join('\n');
}

function describeRecord(record: Decided): string {
  const { decidedAt, by, unlisted, choice, comment } = record;
  return [
    headline(record),
    `  ${decidedAt} · ${oneLine(by)}${unlisted ? ' (not a listed approver)' : ''} · ${oneLine(choice.description)}`,
    ...(comment ? [`  "${oneLine(comment)}"`] : []),
  ].join('\n');
}
