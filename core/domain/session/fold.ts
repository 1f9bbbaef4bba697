import { aboutOf } from './about.ts';
import type { Entry, SessionEvent } from './events.ts';
import { milestonesOf } from './milestones.ts';
import type { Disposition } from './outcome.ts';
import { CONVERSATION_REDUCERS } from './reducers/conversation.ts';
import { PARK_REDUCERS } from './reducers/parks.ts';
import type { Reducers } from './reducers/shared.ts';
import { TURN_REDUCERS } from './reducers/turns.ts';
import { Session } from './session.ts';
import { tallyEvent, tallyTime } from './tally.ts';

export function fold(id: string, entries: Iterable<Entry>): Session {
  const session = new Session(id);
  for (const entry of entries) apply(session, entry);
  return session;
}

/** Brings `session` up to `entry`, in place: copying it at each step would make a long session quadratic. */
export function apply(session: Session, entry: Entry): void {
  tallyTime(session, entry);
  session.seq = entry.seq;
  session.updatedAt = entry.at;
  if (entry.seq === 1) session.about = aboutOf(entry.events);
  session.disposition = dispositionOf(session, entry) ?? session.disposition;
  for (const event of entry.events) {
    session.milestones.push(...milestonesOf(session, event));
    tallyEvent(session, event);
    (REDUCERS[event.type] as (session: Session, event: SessionEvent) => void)(session, event);
  }
}

const DISPOSITIONS: Partial<Record<SessionEvent['type'], Disposition>> = {
  'turn.opened': 'turn',
  'event.delivered': 'deliver',
  'session.resumed': 'resume',
};

function dispositionOf({ park }: Session, { events }: Entry): Disposition | undefined {
  for (const { type } of events) if (DISPOSITIONS[type]) return DISPOSITIONS[type];
  return park && events.some(({ type }) => type === 'firing.received') ? 'reply' : undefined;
}

const REDUCERS: Reducers = { ...TURN_REDUCERS, ...CONVERSATION_REDUCERS, ...PARK_REDUCERS };
