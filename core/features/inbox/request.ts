import { setImmediate } from 'node:timers/promises';
import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Evidence, Park } from '#core/domain/session/parks.ts';
import { hasModelState } from '#core/domain/workflow/spec.ts';
import { decide, type Deciding } from '#core/engine/inputs/decide.ts';
import { type AcceptedInput, sessionsOf } from '#core/engine/inputs/sessions.ts';
import { latestValidWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { type Conversation, conversationOf } from './conversation.ts';
import { shownEvidenceOf } from './evidence.ts';
import { type Decided, decidedOf } from './history.ts';
import { type Heading, headingOf } from './queue.ts';
import { type Terms, termsOf } from './standing.ts';

/** All that one screen shows of a session's request, but for its evidence as it is now. */
export interface RequestDetail extends Heading {
  session: string;
  park: Park;
  /** Absent while it waits. */
  decided?: Decided & { evidence: Evidence[] };
  /** How many times the session has asked this, this time included. */
  round: number;
  /** The round before, with the evidence as it was decided on. */
  previous?: Decided & { evidence: Evidence[] };
  /** Absent once the session is deleted. */
  conversation?: Conversation;
  /** Whether there is an agent to answer a question. */
  hasAgent: boolean;
  /** While it waits. */
  terms?: Terms;
}

/** Nothing for a request that ended with no decision: its input came, or its session was cancelled. */
export async function requestDetail(
  workspace: Workspace,
  id: string,
  principal: Principal,
): Promise<RequestDetail | undefined> {
  const request = await journalOf(workspace).request(id);
  if (!request) return undefined;
  const { session, park } = request;
  const rounds = await earlierRounds(workspace, request);
  const conversation = await conversationOf(workspace, session, id);
  // A reply that a crash cut off is never written, so nobody is told to wait for it.
  if (conversation?.owesReply) conversation.owesReply = await isAtWork(workspace, session);
  if (!request.answer && conversation?.replies?.kind === 'provider') preloadModelClient();
  const rootSlug = (await findSummary(workspace, session))?.workflow ?? park.workflow;
  const workflow = latestValidWorkflow(workspace, rootSlug);
  const withEvidence = (record?: RequestRecord): RequestDetail['decided'] =>
    record?.answer && { ...decidedOf(workspace, record), evidence: record.answer.evidence ?? [] };
  return {
    ...headingOf(workspace, request),
    sourceTitle: latestValidWorkflow(workspace, park.workflow)?.title,
    session,
    park,
    decided: withEvidence(request),
    round: rounds.length + 1,
    previous: withEvidence(rounds[0]),
    conversation,
    terms: request.answer ? undefined : await termsOf(workspace, park, principal),
    hasAgent: conversation?.replies?.kind !== 'person' && (!workflow || hasModelState(workflow)),
  };
}

function isAtWork(workspace: Workspace, session: string): Promise<boolean> {
  if (workspace.machine) return sessionsOf(workspace).isAtWork(session);
  const idle = sessionsOf(workspace).idle(session);
  return Promise.race([idle.then(() => false), setImmediate(true)]);
}

/** While the person reads, so that their answer does not wait for code to load. Every provider shares most of this. */
function preloadModelClient(): void {
  void Promise.allSettled([
    import('#core/adapters/models/resolve.ts'),
    import('#core/adapters/models/providers/compatible.ts'),
  ]);
}

/** The decisions that were made at the same state of the same session before this one, newest first. */
async function earlierRounds(workspace: Workspace, { session, park }: RequestRecord): Promise<RequestRecord[]> {
  if (park.kind !== 'decision') return [];
  return (await Array.fromAsync(journalOf(workspace).answeredRequests(session))).filter(
    ({ park: other }) =>
      other.kind === 'decision' && other.session === park.session && other.state === park.state && other.seq < park.seq,
  );
}

/** Decides a request that is known by its id alone, under the name of its principal. */
export async function decideRequest(
  workspace: Workspace,
  deciding: Omit<Deciding, 'by'> & { request: string },
): Promise<AcceptedInput> {
  const { session } = (await journalOf(workspace).request(deciding.request)) ?? {};
  if (!session) {
    throw new SignalboxError('session-not-parked', 'This is no longer waiting: its session has moved on or has ended.');
  }
  try {
    return await decide(workspace, session, { ...deciding, by: deciderOf(workspace.core, deciding.principal) });
  } finally {
    shownEvidenceOf(workspace).forget(deciding.request);
  }
}
