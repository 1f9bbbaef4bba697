import { randomBytes } from 'node:crypto';
import { findSummary, readSession } from '#core/adapters/journal/read.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { Blobs, SessionEvent } from '#core/domain/session/events.ts';
import { type Disposition, type Outcome, outcomeOf } from '#core/domain/session/outcome.ts';
import type { Park, Wait } from '#core/domain/session/parks.ts';
import { evidencePaths, instructionsOf } from '#core/domain/session/question.ts';
import { dispatchIdOf } from '#core/domain/session/session.ts';
import type { Session } from '#core/domain/session/session.ts';
import type { State } from '#core/domain/workflow/spec.ts';
import { VARIABLE_NAME } from '#core/domain/workflow/variables.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Runner } from './runner.ts';
import { readEvidence } from './session-files.ts';
import { workersOf } from './workers.ts';

/**
 * Thrown to park from inside a step. Nothing catches it but the loop, which commits the park; when that is answered
 * the step runs again from its start, and finds in the journal all that it had done.
 */
export class Suspension extends Error {
  readonly park: Park;
  /** The content of its evidence. */
  readonly blobs?: Blobs;

  constructor(park: Park, blobs?: Blobs) {
    super(`The session stops for ${park.kind}.`);
    this.park = park;
    this.blobs = blobs;
  }
}

export function parkOf(runner: Runner, wait: Wait): Park {
  const { id, workflow, state } = runner.session;
  const { starters } = runner.root.session;
  const createdAt = new Date().toISOString();
  return {
    id: randomBytes(8).toString('hex'),
    session: id,
    workflow,
    state,
    title: runner.state.title,
    createdAt,
    ...(starters.size > 0 && { starters: [...starters] }),
    ...wait,
  };
}

export function suspension(runner: Runner, wait: Wait, blobs?: Blobs): Suspension {
  return new Suspension(parkOf(runner, wait), blobs);
}

/** A child's park as its caller presents it: the same request, marked with the way down to it. */
export function presented(runner: Runner, child: string, park: Park): Park {
  const dispatchId = dispatchIdOf(park.session);
  const { toolCallId } = runner.session.children.get(child) ?? {};
  const { workflow, session: sessionId } = park;
  const identity = `${workflow}~${dispatchId}`;
  return {
    ...park,
    delegation: { workflow, sessionId, identity, dispatchId, toolCallId, state: runner.session.state },
  };
}

/** The event that parks a session which may have sub-workflows that wait too. Their requests are open beside `park`. */
export async function parkOpenedAmongChildren(
  runner: Runner,
  park: Park,
  handoff: boolean,
  blobs?: Blobs,
): Promise<SessionEvent> {
  const { workspace, session } = runner;
  const others: Park[] = [];
  for (const { id, status } of session.children.values()) {
    // A fork's earlier children are its original's.
    if (status === 'finished' || !id.startsWith(`${session.id}~`)) continue;
    if (!(await findSummary(workspace, id))?.status.startsWith('awaiting')) continue;
    const child = await readSession(workspace, id);
    for (const waiting of [child.park ?? [], child.otherParks].flat())
      if (waiting.id !== park.id) others.push(presented(runner, id, waiting));
  }
  return { ...parkOpened(runner, park, handoff, blobs), ...(others.length > 0 && { others }) };
}

/** Only a root has a person to tell. */
export function parkOpened(runner: Runner, park: Park, handoff: boolean, blobs?: Blobs): SessionEvent {
  return { type: 'park.opened', park, blobs, ...(handoff && !runner.parent && { handoff }) };
}

export async function requestDecision(runner: Runner, state: Extract<State, { kind: 'human' }>): Promise<void> {
  const { visit, decisionsAsked, verifications } = runner.session;
  const paths = new Set([...evidencePaths(state.evidence, runner.variables), ...visit.evidence]);
  const rule = (await readConfig(runner.workspace)).config.decisions[`${runner.session.workflow}.${state.slug}`];
  // What may be corrected must be seen.
  const shown = [...paths].map(normalisePath);
  for (const name of rule?.editable ?? []) if (!VARIABLE_NAME.test(name) && !shown.includes(name)) paths.add(name);
  workersOf(runner.workspace)?.admit(runner, [...paths]);
  const { evidence, blobs } = await readEvidence(runner, [...paths]);

  runner.signal.throwIfAborted();
  const park = parkOf(runner, {
    kind: 'decision',
    seq: decisionsAsked + 1,
    ...instructionsOf(state.instructions, runner.variables),
    approvers: [...state.approvers],
    ...(rule && { rule: { approvers: rule.approvers, approvals: rule.approvals, not_starter: rule.not_starter } }),
    transitions: state.transitions.map(({ to, type, description }) => ({ to, type, description })),
    evidence,
    ...(verifications.size > 0 && { verificationRuns: [...verifications.values()] }),
  });
  await runner.commit([parkOpened(runner, park, !visit.announced, blobs)]);
}

/** What is said about a park when no model says it. */
export function noticeOf(park: Park): string {
  const place = `"${park.title ?? park.state}"`;
  if (park.kind === 'decision') return `This is waiting for a decision at ${place}.`;
  return 'reason' in park ? `This is waiting at ${place}: ${park.reason}` : `This is waiting for a person at ${place}.`;
}

/** A park whose message the agent has not written gets the fixed notice. */
export function outcomeNow(session: Session, disposition: Disposition): Outcome {
  const outcome = outcomeOf(session, disposition);
  return session.park && session.owesReply ? { ...outcome, reply: noticeOf(session.park) } : outcome;
}
