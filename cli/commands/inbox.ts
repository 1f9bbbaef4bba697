import type { Command } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { describeCorrection, standingApprovals } from '#core/domain/session/progress.ts';
import type { Audit } from '#core/features/inbox/chain.ts';
import type { Decided } from '#core/features/inbox/history.ts';
import type { Heading, Item } from '#core/features/inbox/queue.ts';
import { readText } from '#core/platform/storage/files.ts';
import type { CommandLine } from '../command-line.ts';
import { choiceOption, oneLine } from '../session-text.ts';

interface Options {
  history?: boolean;
  csv?: boolean;
  verify?: string | true;
  lastHash?: string;
}

export function define(command: Command, line: CommandLine): void {
  command
    .description('list what waits for a person, or what was decided')
    .option('--history', 'list who decided what and when, newest first')
    .option('--csv', 'with --history: as CSV that is safe to open in a spreadsheet')
    .option(
      '--verify [export]',
      'with --history: find any record that was changed or removed, here or in a JSON export',
    )
    .option('--last-hash <hash>', 'with --verify: the last hash, as it was noted earlier')
    .action(async ({ history, csv, verify, lastHash }: Options) => {
      if (csv && !history) throw new SignalboxError('usage', '--csv exports the history. Add --history.');
      if (csv && (line.json || verify))
        throw new SignalboxError('usage', `Choose one of --csv and ${verify ? '--verify' : '--json'}.`);
      if (lastHash !== undefined && !(verify && /^[\da-f]{64}$/i.test(lastHash.trim())))
        throw new SignalboxError(
          'usage',
          '--last-hash goes with --verify, and takes the 64 characters that it printed.',
        );
      if (verify) return printAudit(line, verify, lastHash?.trim().toLowerCase());
      await (history ? printHistory(line, csv) : printQueue(line));
    });
}

async function printAudit(line: CommandLine, file: string | true, lastHash?: string): Promise<void> {
  const audit = file === true ? await line.call('inbox.verify', { lastHash }) : await auditFile(line, file, lastHash);
  const { records, problems } = audit;
  if (problems.length > 0) process.exitCode = 1;
  else if (!lastHash && records > 0) console.error('Only --last-hash shows whether records were removed from the end.');
  const intact = [
    `${records} ${records === 1 ? 'record is' : 'records are'} intact.`,
    ...(audit.lastHash ? [`Last hash: ${audit.lastHash}`] : []),
  ];
  line.print({ ok: problems.length === 0, ...audit }, () =>
    (problems.length > 0 ? problems.map((text) => oneLine(text)) : intact).join('\n'),
  );
}

async function auditFile(line: CommandLine, file: string, lastHash?: string): Promise<Audit> {
  const { text, problem = 'There is no such file.' } = readText(file);
  if (text === undefined) throw new SignalboxError('usage', `${file}: ${problem}`);
  return line.callWithoutFolder('app.auditExport', { text, lastHash });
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
  const records: Decided[] = parseJson(text);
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
  const { decidedAt, by, unlisted, override, choice, comment, corrections = [] } = record;
  const notes = [override && 'override', unlisted && 'not a listed approver'].filter(Boolean).join(', ');
  return [
    headline(record),
    `  ${decidedAt} · ${oneLine(by)}${notes && ` (${notes})`} · ${oneLine(choice.description)}`,
    ...standingApprovals(record).map((earlier) => `  ${earlier.at} · approved by ${oneLine(earlier.by)}`),
    ...corrections.map((correction) => `  ${oneLine(describeCorrection(correction))}`),
    ...(comment ? [`  "${oneLine(comment)}"`] : []),
  ].join('\n');
}
