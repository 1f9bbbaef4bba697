import type { SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import type { Usage } from '#core/domain/session/model.ts';
import { summaryOf } from '#core/domain/session/outcome.ts';
import { STATUS_OF_PARK } from '#core/domain/session/parks.ts';
import type { Session } from '#core/domain/session/session.ts';
import { talliesOf } from '#core/domain/session/tally.ts';
import type { Charge, Commit } from './journal.ts';

/**
 * Applies events to a session as its next entry, and gives what the journal needs to follow. If that append fails, the
 * session is ahead of the journal, and every later one is refused until it is read again.
 */
export function nextCommit(session: Session, events: SessionEvent[]): Commit {
  const entry = { seq: session.seq + 1, at: Date.now(), events };
  const { park: left, otherParks } = session;
  apply(session, entry);
  const commit = {
    summary: summaryOf(session),
    tallies: talliesOf(session),
    charge: chargeOf(paidCalls(session, events)),
    entries: [entry],
  };
  const others = session.otherParks;
  if ((left === session.park && otherParks.length === others.length) || session.parent || session.origin === 'case')
    return commit;

  const wasDecision = left && STATUS_OF_PARK[left.kind] === 'awaiting_decision';
  const decided = wasDecision ? events.find((event) => event.type === 'park.answered')?.answer : undefined;
  return { ...commit, inbox: { decided, opened: session.status === 'paused' ? undefined : session.park, others } };
}

/** A recording's replies, and a person's, are free. */
function paidCalls({ replies }: Session, events: SessionEvent[]): Usage[] {
  return events.flatMap((event) =>
    event.type === 'review.charged' || (event.type === 'model.replied' && replies.kind === 'provider')
      ? event.usage
      : [],
  );
}

export function chargeOf(calls: readonly Usage[]): Charge {
  return {
    costUsd: calls.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0),
    unpriced: calls.filter(({ costUsd }) => costUsd === undefined).length,
  };
}
