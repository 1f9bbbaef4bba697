import { findSummary, readSession } from '#core/adapters/journal/read.ts';
import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import { isFinished } from '#core/domain/session/session.ts';
import { addUsage, type UsageTotal } from '#core/domain/session/usage.ts';
import type { Change } from './commit.ts';
import type { Runner } from './runner.ts';

interface Abandoned {
  /** For the runner itself: the end of each child that it had no result from. */
  events: SessionEvent[];
  /** For its descendants. */
  changes: Change[];
  /** That of the whole tree. */
  usage: UsageTotal;
}

/** Gives up on a runner's children, so that none is left open and what they used is counted. */
export async function abandonChildren(runner: Runner, ended: EventOf<'turn.ended'>): Promise<Abandoned> {
  const all: Abandoned = { events: [], changes: [], usage: runner.session.usage };
  for (const { id, status, mocked, usage } of runner.session.children.values()) {
    if (status === 'finished' || mocked) {
      all.usage = addUsage(all.usage, usage);
      continue;
    }
    const child = runner.child(await readSession(runner.workspace, id));
    const below = await abandonChildren(child, ended);
    const events = isFinished(child.session.status) ? below.events : [...below.events, ended];
    if (events.length > 0) all.changes.push([child, events]);
    all.changes.push(...below.changes);
    all.events.push({ type: 'child.finished', child: id, status: 'error', reason: ended.reason, usage: below.usage });
    all.usage = addUsage(all.usage, below.usage);
  }
  return all;
}

/** Brings a runner up to date with what its open children have used, for a stop that leaves them open. */
export async function countChildren({ workspace, session }: Runner): Promise<SessionEvent[]> {
  const events: SessionEvent[] = [];
  for (const { id, status, usage: counted } of session.children.values()) {
    // A fork's earlier children were paid for by its original.
    if (status === 'finished' || !id.startsWith(`${session.id}~`)) continue;
    const usage = (await findSummary(workspace, id))?.usage;
    if (usage && usage.calls > counted.calls) events.push({ type: 'child.counted', child: id, usage });
  }
  return events;
}

/** What ends a runner's turn, and those of its descendants. */
export async function endTree(runner: Runner, ended: EventOf<'turn.ended'>): Promise<Change[]> {
  const { events, changes } = await abandonChildren(runner, ended);
  return [[runner, [...events, ended]], ...changes];
}

export function cancellation(reason: string): EventOf<'turn.ended'> {
  return { type: 'turn.ended', status: 'failed', code: 'turn-cancelled', reason };
}
