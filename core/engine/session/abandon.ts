import { findSummary, readSession } from '#core/adapters/journal/read.ts';
import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import type { CallSubject } from '#core/domain/session/parks.ts';
import { isFinished, type Session } from '#core/domain/session/session.ts';
import { addUsage, type UsageTotal } from '#core/domain/session/usage.ts';
import { listOf } from '#core/domain/workflow/diagnostics.ts';
import type { CallResult } from './call.ts';
import type { Change } from './commit.ts';
import type { Runner } from './runner.ts';

interface Abandoned {
  /** For the runner itself: the end of each call and child that it had no result from. */
  events: SessionEvent[];
  /** For its descendants. */
  changes: Change[];
  /** That of the whole tree. */
  usage: UsageTotal;
  /** The calls of the whole tree that may or may not have taken effect. */
  unknown: CallSubject[];
}

/** Gives up on a runner's open calls and children, so that none is forgotten and what they used is counted. */
export async function abandonChildren(runner: Runner, ended: EventOf<'turn.ended'>): Promise<Abandoned> {
  const stopped = stoppedCalls(runner.session);
  const unknown = stopped.flatMap(({ isUnknown, tool, args = {} }) => (isUnknown ? { tool, args } : []));
  const all: Abandoned = { events: stopped, changes: [], usage: runner.session.usage, unknown };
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
    all.events.push({
      type: 'child.finished',
      child: id,
      status: 'error',
      reason: ended.reason,
      usage: below.usage,
      ...(below.unknown.length > 0 && { unknown: below.unknown }),
    });
    all.unknown.push(...below.unknown);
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

/** The end of each call that is on its way outside. */
function stoppedCalls({ steps, park }: Session): CallResult[] {
  const waitsForPerson = park?.kind === 'sign-in' || park?.kind === 'server-question';
  return [...steps].flatMap(([key, { started, finished, answers }]) => {
    if (!started || finished) return [];
    const { tool, args, repeatable, changes, caller = key.includes('/') ? 'script' : 'agent' } = started;
    // An attempt that stopped for a person left nothing in doubt.
    const hasStopped = (waitsForPerson && park.key === key) || answers?.['sign-in'] || answers?.['server-question'];
    const isUnknown = !repeatable && !hasStopped;
    const text = isUnknown
      ? 'Interrupted. It may or may not have taken effect; do not repeat it unasked.'
      : 'Interrupted before it had a result.';
    const outside = changes ? undefined : 'real';
    return { type: 'call.finished', key, caller, tool, args, status: 'error', text, outside, isUnknown, durationMs: 0 };
  });
}

/** What ends a runner's turn, and those of its descendants. */
export async function endTree(runner: Runner, ended: EventOf<'turn.ended'>): Promise<Change[]> {
  const { events, changes, unknown } = await abandonChildren(runner, ended);
  const reason = unknown.length > 0 ? `${ended.reason} The ${doubtAbout(unknown)}.` : ended.reason;
  return [[runner, [...events, { ...ended, reason }]], ...changes];
}

export function doubtAbout(calls: readonly CallSubject[]): string {
  return `call of ${listOf([...new Set(calls.map(({ tool }) => tool))])} may have taken effect`;
}

export function cancellation(reason: string): EventOf<'turn.ended'> {
  return { type: 'turn.ended', status: 'failed', code: 'turn-cancelled', reason };
}
