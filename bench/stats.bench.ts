import { nextCommit } from '#core/adapters/journal/commits.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { Session } from '#core/domain/session/session.ts';
import { FIGURES } from '#core/domain/session/tally.ts';
import { Core } from '#core/workspace/core.ts';
import { type BenchOptions, median, repeat, type Row, scratch, timeMs } from './harness.ts';

const SESSIONS = 20_000;
const VISITS = 8;
const STATES = 20;
const YEAR_MS = 365 * 86_400_000;

/** A session that visits 8 of 20 states, with a paid call in each, on one of 10 versions. */
function eventsOf(index: number): SessionEvent[] {
  const stateAt = (step: number): string => `state-${(step * (1 + (index % 7))) % STATES}`;
  const usage = { costUsd: index / 3e6 };
  return [
    { type: 'session.created', workflow: 'main', origin: 'webhook', replies: { kind: 'provider' } },
    { type: 'sources.pinned', sources: '', specHash: `${Math.floor((10 * index) / SESSIONS)}`.repeat(64), contract: 3 },
    { type: 'turn.opened', trigger: 'manual', state: stateAt(0) },
    ...Array.from({ length: VISITS - 1 }, (_, step): SessionEvent[] => [
      { type: 'review.charged', model: 'mock', usage },
      { type: 'state.entered', state: stateAt(step + 1), via: 'agent' },
    ]).flat(),
    { type: 'review.charged', model: 'mock', usage },
    { type: 'turn.ended', status: index % 10 === 0 ? 'failed' : 'completed' },
  ];
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using root = scratch();
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home.path });
  const journal = journalOf(core.open(root.path));
  const call = callerOf(core);
  try {
    for (let index = 0; index < SESSIONS; index++) {
      const commit = nextCommit(new Session(`session-${index}`), eventsOf(index));
      commit.summary.createdAt -= Math.round(YEAR_MS * (1 - index / SESSIONS));
      for (const [, , figures] of commit.tallies ?? []) figures[FIGURES.indexOf('activeMs')] = 1000 + index;
      await journal.append([commit], { lease: 'take' });
    }
    const workflow = 'main';
    if ((await call('stats.get', { workflow })).total.sessions !== SESSIONS) throw new Error('Sessions are missing.');
    const works = {
      'statistics of 20,000 sessions': () => call('stats.get', { workflow }),
      'the costliest 100 of them in one state': () =>
        call('stats.sessions', { workflow, state: 'state-0', figure: 'costUsd' }),
    };
    const rows: Row[] = [];
    for (const [work, run] of Object.entries(works))
      rows.push({ work, unit: 'ms', signalbox: median(await repeat(repeats, () => timeMs(run))) });
    return rows;
  } finally {
    await core.close();
  }
}
