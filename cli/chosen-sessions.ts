import { type Command, InvalidArgumentError } from 'commander';
import type { OutputOf } from '#core/api/contract.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { type Status, STATUSES } from '#core/domain/session/session.ts';
import type { CommandLine } from './command-line.ts';
import { checkWorkflow } from './session-command.ts';
import { oneLine } from './session-text.ts';

export interface Choosing {
  status?: Status[];
  workflow?: string;
  item?: string;
  all?: boolean;
}

export function parseStatuses(text: string, earlier: Status[] = []): Status[] {
  const named = text.split(',').map((name) => STATUSES.find((status) => status === name.trim()));
  if (!named.every((status) => status !== undefined)) throw new InvalidArgumentError(`Use ${STATUSES.join(', ')}.`);
  return [...earlier, ...named];
}

/** The arguments of a command that acts on one session or many. */
export function choosingSessions(command: Command): Command {
  return command
    .argument('[sessions...]', 'session ids, as `signalbox sessions` lists them')
    .option('--status <statuses>', 'those with one of these statuses, as in failed,running', parseStatuses)
    .option('--item <id>', 'the stopped sessions of this inbox item')
    .option('--all', 'every session that this can be done to')
    .option('--workflow <slug>', "only this workflow's");
}

/** Those that are named, or else those that fit the options and `isApt`, oldest first. */
export async function chosenSessions(
  line: CommandLine,
  named: string[],
  { status, workflow, item, all }: Choosing,
  isApt: (summary: Summary) => boolean = () => true,
): Promise<string[]> {
  if (named.length > 0 === Boolean(status ?? item ?? all))
    throw new SignalboxError('usage', 'Either name sessions, or choose them with --status, --item or --all.');
  for (const session of named) await checkWorkflow(line, session, workflow);
  if (named.length > 0) return [...new Set(named)];

  const inItem = item === undefined ? undefined : await sessionsOfItem(line, item);
  const summaries = await line.call('sessions.list', { workflow, statuses: status });
  const chosen = summaries.filter((summary) => isApt(summary) && (inItem?.has(summary.sessionId) ?? true));
  if (chosen.length === 0) console.error('No session fits.');
  return chosen.map(({ sessionId }) => sessionId).reverse();
}

async function sessionsOfItem(line: CommandLine, id: string): Promise<Set<string>> {
  const stopped = (await line.call('inbox.list', {})).items.find((item) => item.id === id)?.stopped;
  if (!stopped) throw new SignalboxError('no-request', `The inbox has no stopped sessions under "${id}".`);
  return new Set(stopped.sessions);
}

/** Prints a line for each session, and exits with 1 if any was refused. */
export function reportEach(line: CommandLine, results: OutputOf<'sessions.cancelAll'>): void {
  line.print(results, () =>
    results
      .map(({ sessionId, status, reason, error }) =>
        oneLine(`${sessionId}  ${status ?? 'error'}  ${error ?? reason ?? ''}`),
      )
      .join('\n'),
  );
  if (results.some(({ error }) => error)) process.exitCode = 1;
}
