import { type Command, Option } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import {
  type Behind,
  COLUMNS,
  describeCost,
  type Outcomes,
  OUTCOMES,
  type Statistics,
} from '#core/domain/session/statistics.ts';
import type { CommandLine } from '../command-line.ts';
import { table } from '../table.ts';
import { age } from './prune.ts';

interface StatsOptions extends Omit<Behind, 'figure'> {
  since?: number;
  until?: number;
  spec?: string;
  figure?: string;
}

const FIGURES = new Map(COLUMNS.map(({ name, figure }) => [name.toLowerCase(), figure]));
const SHOWN_DAYS = 14;

/** A local date, or an age such as `7d`. */
function moment(text: string): number {
  const midnight = new Date(`${text}T00:00`).getTime();
  return !Number.isNaN(midnight) && dateOf(midnight) === text ? midnight : Date.now() - age(text);
}

function dateOf(time: number): string {
  return new Date(time).toLocaleDateString('sv');
}

export function define(command: Command, line: CommandLine): void {
  command
    .description("count what a workflow's sessions did, by state, edge, day and version")
    .argument('[workflow]', 'its slug; not needed when there is only one')
    .option(
      '--since <when>',
      'only sessions started from then on: an age such as 7d, or a date such as 2026-03-01',
      moment,
    )
    .option('--until <when>', 'only sessions started before then', moment)
    .option('--spec <version>', 'only sessions of this version of the workflow')
    .optionsGroup('List the sessions behind a figure:')
    .option('--state <slug>', 'those that were in this state')
    .addOption(
      new Option('--figure <column>', 'those that add to this column, the most first').choices([...FIGURES.keys()]),
    )
    .addOption(new Option('--to <slug>', 'those that took the edge from --state to this one').conflicts('figure'))
    .addOption(new Option('--outcome <outcome>', 'those that ended so').choices(OUTCOMES))
    .action(async (named: string | undefined, { since, until, spec, figure, ...behind }: StatsOptions) => {
      if (behind.to !== undefined && behind.state === undefined)
        throw new SignalboxError('usage', 'Name the state that the edge leaves, with --state.');
      const period = { workflow: await line.call('workflows.choose', { named }), since, until, version: spec };
      if (figure === undefined && Object.keys(behind).length === 0) {
        const statistics = await line.call('stats.get', period);
        return line.print({ ...period, ...statistics }, () => report(statistics));
      }
      const found = await line.call('stats.sessions', {
        ...period,
        ...behind,
        figure: FIGURES.get(figure ?? ''),
        limit: Number.MAX_SAFE_INTEGER,
      });
      const rows = found.sessions.map(({ sessionId, status, createdAt, title, about }) => [
        sessionId,
        status,
        dateOf(createdAt),
        title ?? about ?? '',
      ]);
      line.print(found.sessions, () => (rows.length > 0 ? table(rows, 4) : 'No sessions.'));
    });
}

function report({ total, states, edges, days, versions }: Statistics): string {
  if (total.sessions === 0) return 'No sessions.';
  const outcomes = (heading: string, rows: [string, Outcomes][]): string =>
    table([
      [heading, 'sessions', ...OUTCOMES, 'cost'],
      ...rows.map(([name, each]) => [name, each.sessions, ...OUTCOMES.map((kind) => each[kind]), describeCost(each)]),
    ]);
  return [
    table([
      ['state', ...FIGURES.keys()],
      ...states.map((each) => [each.state, ...COLUMNS.map(({ show }) => show(each))]),
    ]),
    ...(edges.length > 0
      ? [table([['edge', 'taken'], ...edges.map(({ from, to, count }) => [`${from} → ${to}`, count])])]
      : []),
    outcomes(
      days.length > SHOWN_DAYS ? `last ${SHOWN_DAYS} days` : 'day',
      days.slice(-SHOWN_DAYS).map((day) => [dateOf(day.since), day]),
    ),
    outcomes('version', [
      ...versions.map((each): [string, Outcomes] => [`${each.version.slice(0, 7)} from ${dateOf(each.firstAt)}`, each]),
      ['all', total],
    ]),
  ].join('\n\n');
}
