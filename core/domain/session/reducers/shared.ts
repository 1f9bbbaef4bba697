import { getOrMake } from '../../basics/maps.ts';
import type { EventOf, SessionEvent } from '../events.ts';
import { callKey, Session, type StepRecord, type TrailStep } from '../session.ts';

export type Reducers = { [Type in SessionEvent['type']]: (session: Session, event: EventOf<Type>) => void };

/** Outside input restarts the limits that stop a session from spinning by itself. */
export function wake(session: Session): void {
  session.stepsSinceInput = 0;
  session.visit.modelCallsSinceInput = 0;
  session.entriesSinceInput.clear();
  session.spokenFrom = session.spoken.length;
}

export function leavePark(session: Session): void {
  Object.assign(session, { status: 'running', park: undefined, owesReply: false });
}

export function withdrawPark(session: Session): void {
  const { park } = session;
  if (park?.kind === 'input' && !park.delegation) {
    session.waitRequest = { type: 'wait.requested', reason: park.reason, resumeAt: park.resumeAt };
  }
  leavePark(session);
}

export function addToTrail({ trail, updatedAt }: Session, step: Omit<TrailStep, 'ts'>): void {
  trail.push(Object.freeze({ ...step, ts: updatedAt }));
}

export function indexInBatch({ batch }: Session, key: string): number {
  return batch?.calls.findIndex((_, index) => callKey(batch.seq, index) === key) ?? -1;
}

export function stepAt(session: Session, key: string): StepRecord {
  return getOrMake(session.steps, key, () => ({}));
}

export function count(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
