import { randomBytes } from 'node:crypto';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Park, Wait } from '#core/domain/session/parks.ts';
import { dispatchIdOf } from '#core/domain/session/session.ts';
import type { State } from '#core/domain/workflow/spec.ts';
import type { Run } from './run.ts';
import { readEvidence, storeStagedAhead } from './session-files.ts';

/**
 * Thrown to park from inside a step. Nothing catches it but the loop, which commits the park; when that is answered
 * the step runs again from its start, and finds in the journal all that it had done.
 */
export class Suspension extends Error {
  readonly park: Park;

  constructor(park: Park) {
    super(`The session stops for ${park.kind}.`);
    this.park = park;
  }
}

export function parkOf(run: Run, wait: Wait): Park {
  const { id, workflow, state } = run.session;
  const createdAt = new Date().toISOString();
  return {
    id: randomBytes(8).toString('hex'),
    session: id,
    workflow,
    state,
    title: run.state.title,
    createdAt,
    ...wait,
  };
}

export function suspension(run: Run, wait: Wait): Suspension {
  return new Suspension(parkOf(run, wait));
}

/** A child's park as its caller presents it: the same request, marked with the way down to it. */
export function presented(run: Run, child: string, park: Park): Park {
  const dispatchId = dispatchIdOf(park.session);
  const { toolCallId } = run.session.children.get(child) ?? {};
  const { workflow, session: sessionId } = park;
  const identity = `${workflow}~${dispatchId}`;
  return { ...park, delegation: { workflow, sessionId, identity, dispatchId, toolCallId, state: run.session.state } };
}

/** Only a root has a person to tell. */
export function parkOpened(run: Run, park: Park, handoff: boolean): SessionEvent {
  return { type: 'park.opened', park, ...(handoff && !run.parent && { handoff }) };
}

export async function requestDecision(run: Run, state: Extract<State, { kind: 'human' }>): Promise<void> {
  const { visit, decisionsAsked, verifications } = run.session;
  const evidence = await readEvidence(run, [...new Set([...state.evidence, ...visit.evidence])]);
  await storeStagedAhead(run);
  run.signal.throwIfAborted();
  const park = parkOf(run, {
    kind: 'decision',
    seq: decisionsAsked + 1,
    instructions: state.instructions,
    approvers: [...state.approvers],
    transitions: state.transitions.map(({ to, type, description }) => ({ to, type, description })),
    evidence,
    ...(verifications.size > 0 && { verificationRuns: [...verifications.values()] }),
  });
  run.commit([parkOpened(run, park, !visit.announced)]);
}

/** What is said about a park when no model says it. */
export function noticeOf(park: Park): string {
  const place = `"${park.title ?? park.state}"`;
  if (park.kind === 'decision') return `This is waiting for a decision at ${place}.`;
  return 'reason' in park ? `This is waiting at ${place}: ${park.reason}` : `This is waiting for a person at ${place}.`;
}
