import { formatCost, formatDuration, formatShare } from '../basics/figures.ts';
import { isFinished, type Status } from './session.ts';
import { type Figure, FIGURES, type PackedTally } from './tally.ts';

export const OUTCOMES = ['completed', 'rejected', 'failed', 'waiting'] as const;
export type OutcomeKind = (typeof OUTCOMES)[number];

/** A session, as it was when it last stopped. */
export interface TalliedSession {
  id: string;
  startedAt: number;
  /** The spec hash that it last ran on. */
  version: string;
  status: Status;
  tallies: PackedTally[];
}

/** A workflow's sessions, by when they started: from `since`, and before `until`. `version` may be the start of a hash. */
export interface Period {
  workflow: string;
  since?: number;
  until?: number;
  version?: string;
}

/** The sessions behind one figure: those that fit all that is given. `to` names an edge from `state`. */
export interface Behind {
  state?: string;
  figure?: Figure;
  to?: string;
  outcome?: OutcomeKind;
}

export type StateFigures = { state: string } & Record<Figure, number>;
export type Outcomes = Record<OutcomeKind | 'sessions' | 'costUsd' | 'unpriced', number>;

export interface Statistics {
  total: Outcomes;
  /** In the order that sessions first reached them. */
  states: StateFigures[];
  edges: { from: string; to: string; count: number }[];
  /** Each local day on which a session started, from its `since` to its `until`. */
  days: ({ since: number; until: number } & Outcomes)[];
  /** The most recently used first. */
  versions: ({ version: string; firstAt: number; lastAt: number } & Outcomes)[];
}

/** The columns of the table of states. Each opens the sessions that have its `figure`. */
export const COLUMNS: readonly {
  name: string;
  meaning: string;
  figure: Figure;
  show: (state: StateFigures) => string;
}[] = [
  {
    name: 'Visits',
    meaning: 'Entries, and turns that began here',
    figure: 'visits',
    show: ({ visits }) => visits.toLocaleString('en'),
  },
  {
    name: 'Failures',
    meaning: 'Turns that failed here, and exits by on_error',
    figure: 'failures',
    show: ({ failures }) => failures.toLocaleString('en'),
  },
  {
    name: 'Refusals',
    meaning: 'Calls that a rule or a hook refused',
    figure: 'refusals',
    show: ({ refusals }) => refusals.toLocaleString('en'),
  },
  {
    name: 'Time',
    meaning: 'The mean time of a visit, without waiting',
    figure: 'activeMs',
    show: ({ activeMs, visits }) => formatDuration(visits ? activeMs / visits : null),
  },
  { name: 'Cost', meaning: 'The sum of its model calls and sub-workflows', figure: 'costUsd', show: describeCost },
  {
    name: 'Approved',
    meaning: 'The share of its decisions that approved',
    figure: 'verdicts',
    show: ({ approvals, verdicts }) => formatShare(approvals, verdicts),
  },
  {
    name: 'Wait',
    meaning: 'The mean wait for a decision',
    figure: 'waitMs',
    show: ({ waitMs, decisions }) => formatDuration(decisions ? waitMs / decisions : null),
  },
];

/** A sum that lacks the price of some call is only a lower bound. */
export function describeCost({ costUsd, unpriced }: Pick<Outcomes, 'costUsd' | 'unpriced'>): string {
  if (unpriced === 0) return formatCost(costUsd);
  return costUsd > 0 ? `≥ ${formatCost(costUsd)}` : formatCost(undefined);
}

export function noOutcomes(): Outcomes {
  return { sessions: 0, completed: 0, rejected: 0, failed: 0, waiting: 0, costUsd: 0, unpriced: 0 };
}

function outcomeKindOf(status: Status): OutcomeKind {
  return isFinished(status) ? status : 'waiting';
}

/** The local day that a time is in, or one `later` days on. */
export function dayOf(time: number, later = 0): { since: number; until: number } {
  const date = new Date(time);
  const midnight = (days: number): number =>
    new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
  return { since: midnight(later), until: midnight(later + 1) };
}

const [COST, UNPRICED] = [FIGURES.indexOf('costUsd'), FIGURES.indexOf('unpriced')];

/** `sessions` come in the order that they started. */
export function statisticsOf(sessions: Iterable<TalliedSession>): Statistics {
  const total = noOutcomes();
  const states = new Map<string, { sums: Float64Array; exits: Map<string, number> }>();
  const versions = new Map<string, Statistics['versions'][number]>();
  const days: Statistics['days'] = [];
  for (const { startedAt, version, status, tallies } of sessions) {
    if (startedAt >= (days.at(-1)?.until ?? -Infinity)) days.push({ ...dayOf(startedAt), ...noOutcomes() });
    if (!versions.has(version)) versions.set(version, { version, firstAt: startedAt, lastAt: 0, ...noOutcomes() });
    const ofVersion = versions.get(version)!;
    ofVersion.lastAt = startedAt;
    let [costUsd, unpriced] = [0, 0];
    for (const [state, taken, figures] of tallies) {
      let counts = states.get(state);
      if (!counts) states.set(state, (counts = { sums: new Float64Array(FIGURES.length), exits: new Map() }));
      for (let place = 0; place < figures.length; place++) counts.sums[place]! += figures[place]!;
      for (const [to, times] of taken) counts.exits.set(to, (counts.exits.get(to) ?? 0) + times);
      costUsd += figures[COST] ?? 0;
      unpriced += figures[UNPRICED] ?? 0;
    }
    const outcome = outcomeKindOf(status);
    for (const group of [total, days.at(-1)!, ofVersion]) {
      group.sessions++;
      group[outcome]++;
      group.costUsd += costUsd;
      group.unpriced += unpriced;
    }
  }
  return {
    total,
    states: [...states].map(
      ([state, { sums }]) =>
        ({ state, ...Object.fromEntries(FIGURES.map((figure, place) => [figure, sums[place]])) }) as StateFigures,
    ),
    edges: [...states].flatMap(([from, { exits }]) => [...exits].map(([to, count]) => ({ from, to, count }))),
    days,
    versions: [...versions.values()].sort((a, b) => b.lastAt - a.lastAt),
  };
}

/** The sessions behind a figure, each with its share of it: the largest first, and then the newest. */
export function sessionsBehind(
  sessions: Iterable<TalliedSession>,
  { state, figure, to, outcome }: Behind,
): { id: string; amount: number }[] {
  const place = FIGURES.indexOf(figure ?? 'visits');
  const shareOf = ([own, exits, figures]: PackedTally): number => {
    if (state !== undefined && own !== state) return 0;
    return to === undefined ? (figures[place] ?? 0) : (exits.find(([exit]) => exit === to)?.[1] ?? 0);
  };
  const found: { id: string; amount: number }[] = [];
  for (const { id, status, tallies } of sessions) {
    if (outcome && outcomeKindOf(status) !== outcome) continue;
    const amount = (state ?? figure) === undefined ? 1 : tallies.reduce((sum, tally) => sum + shareOf(tally), 0);
    if (amount > 0) found.push({ id, amount });
  }
  return found.reverse().sort((a, b) => b.amount - a.amount);
}
