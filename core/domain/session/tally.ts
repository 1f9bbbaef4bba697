import { getOrMake } from '../basics/maps.ts';
import { chosenBy, typeOf } from './choices.ts';
import type { Entry, SessionEvent } from './events.ts';
import type { Session } from './session.ts';

/**
 * What is counted for each state. `activeMs` leaves out all waiting for people and events. `waitMs` is the wait for the
 * `decisions`, of which the `verdicts` took an edge with a type, and the `approvals` one of type `approve`. They are stored
 * in this order, so a new one goes last.
 */
export const FIGURES = [
  'visits',
  'activeMs',
  'costUsd',
  'unpriced',
  'failures',
  'refusals',
  'decisions',
  'verdicts',
  'approvals',
  'waitMs',
] as const;
export type Figure = (typeof FIGURES)[number];

/** What one session did in one state. A figure that is zero is absent. */
export interface Tally extends Partial<Record<Figure, number>> {
  state: string;
  /** How often it left for each other state. */
  exits?: Map<string, number>;
}

/** A tally as it is stored, which reads and adds up twice as fast. Its figures end at the last that is not zero. */
export type PackedTally = [state: string, exits: [to: string, times: number][], figures: number[]];

/** Counts the time up to an entry. Call it before the entry is applied. */
export function tallyTime(session: Session, { at, events }: Entry): void {
  // Nothing ran between an interruption and whatever ends it.
  const wasIdle = session.status !== 'running' || events.some(({ type }) => AFTER_IDLING.has(type));
  if (!wasIdle) add(session, 'activeMs', at - session.updatedAt);
}

const AFTER_IDLING = new Set<SessionEvent['type']>(['session.resumed', 'session.forked', 'turn.opened']);

/** Counts an event. Call it before the event is applied. */
export function tallyEvent(session: Session, event: SessionEvent): void {
  switch (event.type) {
    case 'session.forked':
      // The steps that were copied count for the original.
      return session.tallies.clear();
    case 'turn.opened':
      return add(session, 'visits', 1, event.state);
    case 'state.entered':
      if (event.via === 'on_error') add(session, 'failures', 1);
      if (event.via !== 'reset') {
        const exits = (tallyOf(session, session.state).exits ??= new Map());
        exits.set(event.state, (exits.get(event.state) ?? 0) + 1);
      }
      return add(session, 'visits', 1, event.state);
    case 'turn.ended':
      if (event.status === 'completed' || event.code === 'refused' || event.code === 'turn-cancelled') return;
      return add(session, 'failures', 1);
    case 'call.finished':
      return add(session, 'refusals', Number(event.status === 'refused'));
    case 'model.replied':
    case 'review.charged':
      if (session.replies.kind !== 'provider' && event.type === 'model.replied') return;
      return event.usage.costUsd === undefined
        ? add(session, 'unpriced', 1)
        : add(session, 'costUsd', event.usage.costUsd);
    case 'child.finished':
      if (session.replies.kind !== 'provider') return;
      add(session, 'unpriced', event.usage.unpriced);
      return add(session, 'costUsd', event.usage.costUsd ?? 0);
    case 'park.answered': {
      const { park } = session;
      if (park?.kind !== 'decision' || park.delegation) return;
      const type = typeOf(chosenBy(park, event.answer));
      add(session, 'decisions', 1);
      add(session, 'verdicts', Number(type !== undefined));
      add(session, 'approvals', Number(type === 'approve'));
      return add(session, 'waitMs', session.updatedAt - Date.parse(park.createdAt));
    }
    default:
  }
}

function add(session: Session, figure: Figure, amount: number, state = session.state): void {
  if (!(amount > 0) || state === '') return;
  const tally = tallyOf(session, state);
  tally[figure] = (tally[figure] ?? 0) + amount;
}

function tallyOf({ tallies }: Session, state: string): Tally {
  return getOrMake(tallies, state, () => ({ state }));
}

/** What the statistics keep of a session: nothing while it runs, nor of a test or of another folder's session. */
export function talliesOf({ status, origin, tallies }: Session): PackedTally[] | undefined {
  if (status === 'running' || origin === 'case' || origin === 'import') return undefined;
  return [...tallies.values()].map((tally) => {
    const figures = FIGURES.map((figure) => Number((tally[figure] ?? 0).toFixed(10)));
    return [tally.state, [...(tally.exits ?? [])], figures.slice(0, figures.findLastIndex(Boolean) + 1)];
  });
}
