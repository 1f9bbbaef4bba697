import { type Command, InvalidArgumentError } from 'commander';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { isResumable, type Outcome } from '#core/domain/session/outcome.ts';
import type { CallSubject } from '#core/domain/session/parks.ts';
import { notifyOnce } from '#core/features/notify/needed.ts';
import type { CommandLine } from './command-line.ts';
import { printable } from './printable.ts';
import { SessionFeed, type SessionListener } from './session-feed.ts';
import { choiceOption, flowLines, oneLine, paint, usageFooter } from './session-text.ts';

export interface FollowOptions {
  workflow?: string;
  verbose?: boolean;
}

/** The options of every command that gives input to an existing session. */
export function sessionCommand(command: Command): Command {
  return command
    .argument('<session>', 'the session id, as `signalbox sessions` lists it')
    .option('--workflow <slug>', 'refuse unless the session belongs to this workflow')
    .option('--verbose', 'also print each event as a line of JSON');
}

export function parseVariables(text: string): JsonObject {
  try {
    const value: unknown = parseJson(text);
    if (isObject(value)) return value;
  } catch {
    // Reported below, along with JSON that is not an object.
  }
  throw new InvalidArgumentError(`It must be a JSON object, such as '{"order_id": "A-17"}'.`);
}

export async function checkWorkflow(line: CommandLine, session: string, workflow?: string): Promise<void> {
  const summary = await line.call('sessions.summary', { session });
  if (workflow !== undefined && summary.workflow !== workflow) {
    throw new SignalboxError(
      'unknown-session',
      `Session ${session} belongs to workflow '${summary.workflow}', not '${workflow}'.`,
    );
  }
}

/** Shows a session's progress on stderr while `give` runs, then prints the outcome. Ctrl-C cancels the turn. */
export async function follow(
  line: CommandLine,
  { verbose }: FollowOptions,
  give: () => Promise<{ outcome?: Outcome; warning?: string }>,
): Promise<void> {
  const flow: SessionListener = {
    onEntry(session, entry) {
      const lines = flowLines(session, entry);
      if (lines.length > 0) process.stderr.write(`${lines.join('\n')}\n`);
    },
    onEvent(event) {
      if (event.type !== 'retry') return;
      console.error(
        paint('yellow', `  ↻ trying again in ${Math.ceil(event.waitMs / 1000)} s: ${oneLine(event.message)}`),
      );
    },
  };
  const feed = new SessionFeed(
    line,
    verbose ? [flow, (await import('./session-events.ts')).eventPrinter(line)] : [flow],
  );

  let cancelled: Promise<{ outcome?: Outcome }> | undefined;
  const cancel = async (): Promise<void> => {
    const session = feed.root;
    const isRunning = session !== undefined && (await line.call('sessions.summary', { session })).status === 'running';
    cancelled = isRunning ? line.call('sessions.cancel', { session, wait: true }) : undefined;
    if (!cancelled) void line.close();
  };
  // A termination leaves the session to be resumed, but not its servers running.
  process.once('SIGINT', () => void cancel()).once('SIGTERM', () => void line.close());
  const result = await give()
    .catch((error: unknown) => (codeOf(error) === 'cancelled' && cancelled) || Promise.reject(error))
    .finally(() => feed.heard);
  if ('warning' in result && result.warning) console.error(`warning: ${result.warning}`);
  if (result.outcome) report(line, result.outcome);
  if (cancelled) process.exitCode = 130;
  if (!result.outcome) return;
  // No app may be running that would tell people.
  await notifyOnce(line.workspace).catch((error: unknown) => console.error(`warning: ${printable(messageOf(error))}`));
}

function report(line: CommandLine, outcome: Outcome): void {
  const { kind, state, exit, usage } = outcome;
  const id = shellWord(outcome.sessionId);
  const lines: string[] = [];
  if (kind === 'parked')
    lines.push(
      ...parkReport(outcome, id).map((text, index) => (index === 0 ? paint('yellow', text) : printable(text))),
    );
  if (kind === 'rejected') lines.push(`${paint('red', '✖ rejected')} ${printable(outcome.rejected ?? '')}`);
  if (exit?.success === false) {
    lines.push(`${paint('red', `✖ failed (${exit.code})`)} ${printable(exit.reason)}`);
    if (isResumable(exit)) lines.push(`  Once that is put right: signalbox resume ${id}`);
  }
  if (outcome.retryable) lines.push(`  To try that step again: signalbox resume ${id}`);
  if (outcome.stoppedShort)
    lines.push(
      `${paint('yellow', '✔ completed')}, but the agent stopped short: it answered in '${state}', which is not an end`,
    );
  else if (kind === 'completed') lines.push(`${paint('green', '✔ completed')} in ${state}`);
  lines.push(...usageFooter(usage));

  line.print(outcome, () => printable(outcome.reply));
  console.error(lines.join('\n'));
  if (kind === 'rejected' || kind === 'failed') process.exitCode = 1;
}

function parkReport({ pending: park }: Outcome, id: string): string[] {
  if (!park) return [];
  const place = park.delegation ? `${park.state} of sub-workflow ${park.workflow}` : park.state;
  if ('transitions' in park) {
    return [
      `⏸ waiting for a decision in ${place} (request ${park.id})`,
      ...(park.instructions ? [park.instructions.trim().replaceAll(/^/gm, '  ')] : []),
      ...(park.evidence ?? []).map((path) => `  evidence: ${path}`),
      ...callLines(park),
      ...errandLines(park),
      ...park.transitions.map(
        (choice) =>
          `  signalbox decide ${id} ${choiceOption(park.transitions, choice)}   # ${choice.description.trim().replaceAll(/\s+/g, ' ')}`,
      ),
    ];
  }
  if (park.kind === 'input') {
    const due = park.resumeAt ? ` (due ${park.resumeAt})` : '';
    return [`⏸ waiting for input in ${place}: ${park.reason}${due}`, `  signalbox deliver ${id} --trigger <id>`];
  }
  if (park.kind === 'sign-off') {
    const submits = park.requests.map(
      (request) => `  signalbox request claim ${request} && signalbox request submit ${request} --verdict GREEN`,
    );
    return [`⏸ waiting for a sign-off in ${place}: ${park.reason}`, ...submits, `  signalbox resume ${id}`];
  }
  return [`⏸ paused in ${place}; go on with it in the app`];
}

/** The call that a question is about, which is what the answer lets happen. */
function callLines(park: NonNullable<Outcome['pending']>): string[] {
  const line = (label: string, { tool, args }: CallSubject): string => `  ${label}: ${tool} ${JSON.stringify(args)}`;
  const earlier = (park.kind === 'repeat-effect' && park.earlier) || [];
  return [
    ...('replaced' in park && park.replaced ? [`  changed since: ${JSON.stringify(park.replaced)}`] : []),
    ...earlier.map((call) => line('made earlier', call)),
    ...('call' in park && park.call ? [line('call', park.call)] : []),
  ];
}

function errandLines(park: NonNullable<Outcome['pending']>): string[] {
  if (park.kind === 'sign-in')
    return [`  signalbox connections sign-in ${park.account.name}${park.account.of === 'server' ? ' --server' : ''}`];
  if (park.kind !== 'server-question') return [];
  const { url, schema } = park.ask;
  return [url ? `  open: ${url}` : `  accept with --values, of this form: ${JSON.stringify(schema)}`];
}

/** A session id may come from outside, and is printed in commands that people paste. */
function shellWord(text: string): string {
  return /^[\w.@+/:~-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
