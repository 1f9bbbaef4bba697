import * as z from 'zod';
import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { type Choosing, chosenBy, pickChoice, typeOf } from '#core/domain/session/choices.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Answer, Choice, Evidence, Park } from '#core/domain/session/parks.ts';
import type { Session } from '#core/domain/session/session.ts';
import { faultPoint } from '#core/platform/fault-points.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Runner } from '../session/runner.ts';
import { type EvidenceRead, readEvidence } from '../session/session-files.ts';
import { answering, chainTo } from './answers.ts';
import { type AcceptedInput, type InputPlan, sessionsOf } from './sessions.ts';

export interface Deciding extends Choosing {
  by: string;
  comment?: string;
  /** The form of a server's question, filled in. */
  values?: JsonObject;
  /** Decide this request only. */
  request?: string;
  /** With no `request`: decide only one that was pending at this time, in epoch milliseconds. The default is now. */
  asOf?: number;
  /** The evidence as the decider saw it. The default is the evidence that the request was made with. */
  evidence?: Evidence[];
  /** How many of the messages since the request the decider saw. By default, only those that they wrote. */
  messages?: number;
}

/**
 * The one way to decide. A decision takes one transition of one request, and is refused if the evidence or the
 * messages are not as the decider saw them.
 */
export function decide(workspace: Workspace, session: string, deciding: Deciding): Promise<AcceptedInput> {
  const bound = { ...deciding, asOf: deciding.asOf ?? Date.now() };
  return sessionsOf(workspace).enter(session, (runner) => planDecision(runner, bound));
}

/** The session that holds a request's evidence. There is none for that of a sub-workflow which has finished. */
function holderOf(leaf: Runner, park: Park): Runner | undefined {
  if (park.kind !== 'reapproval') return leaf;
  return [...leaf.callers, leaf].find(({ session }) =>
    session.decisions.some((made) => made.park.id === park.decision && !made.park.delegation),
  );
}

/** A request's evidence as it is now. */
export async function currentEvidence(leaf: Runner, park: Park): Promise<Partial<EvidenceRead>> {
  if (!('evidence' in park)) return {};
  const [holder, paths] = [holderOf(leaf, park), park.evidence.map(({ path }) => path)];
  return holder ? readEvidence(holder, paths) : { evidence: park.evidence };
}

async function planDecision(
  runner: Runner,
  deciding: Deciding & { asOf: number },
  isSecondLook = false,
): Promise<InputPlan> {
  const { request, asOf, by } = deciding;
  const { park, stoppedAt } = runner.session;
  // Not the park's own time: a child's request is made long before its turn comes to be presented.
  const isMeant = park && (request === undefined ? stoppedAt <= asOf : park.id === request);
  if (!isMeant || !('transitions' in park)) throw await notPending(runner.workspace, runner.session, request);
  const choice = pickChoice(park, deciding);

  const { chain, leaf } = await chainTo(runner, park);
  const asked = 'evidence' in park ? park.evidence : [];
  const paths = asked.map(({ path }) => normalisePath(path) ?? '');
  const isTouched = (holderOf(leaf, park) ?? leaf).files().watch(paths);
  const { evidence, blobs } = await currentEvidence(leaf, park);
  await faultPoint('evidence-read');
  const seen = deciding.evidence ?? asked;
  const changed = evidence?.filter((file) => !seen.some(({ path, hash }) => path === file.path && hash === file.hash));
  if (changed?.length) throw evidenceChanged(changed.map(({ path }) => path));
  // A sign-in is a fact, on which no message bears.
  if (park.kind !== 'sign-in') requireMessagesSeen(runner.session, deciding);

  const approvers = ('approvers' in park && park.approvers) || [];
  const unlisted = approvers.length > 0 && !approvers.some((name) => name.toLowerCase() === by.toLowerCase());
  const comment = deciding.comment?.trim() || undefined;
  const answer: Answer = {
    to: choice.to,
    choice: park.transitions.indexOf(choice) + 1,
    by,
    ...(unlisted && { unlisted }),
    comment,
    evidence,
    ...valuesFor(park, choice.to, deciding.values),
  };
  const move = park.kind === 'decision' ? moveOf(park, choice, comment) : [];
  const changes = await answering(chain, park, answer, move, blobs);
  // Large files take a while to get here. A touch may also have changed nothing, as when a lost file was restored.
  const touched = paths.filter(isTouched);
  if (touched.length === 0) return { disposition: 'decide', changes, sync: true };
  if (isSecondLook) throw evidenceChanged(touched);
  return planDecision(runner, deciding, true);
}

function requireMessagesSeen({ lateMessages }: Session, { messages, by }: Deciding): void {
  const unread = messages === undefined ? lateMessages.filter((each) => each.by !== by) : lateMessages.slice(messages);
  if (unread.length === 0) return;
  const what = unread.length === 1 ? 'A message has' : `${unread.length} messages have`;
  throw new SignalboxError('unread-message', `${what} arrived since this was asked. Read what was said, then decide.`);
}

function moveOf({ state, transitions }: Park & { kind: 'decision' }, choice: Choice, comment?: string): SessionEvent[] {
  const sharesTarget = transitions.some((other) => other !== choice && other.to === choice.to);
  const edge = typeOf(choice) ?? (sharesTarget && `"${choice.description.trim()}"`);
  const text = `[decision] A person decided at '${state}'${edge ? ` (${edge})` : ''}.${comment ? ` Their comment: ${comment}` : ''}\nThe session is now in state '${choice.to}'.`;
  return [
    { type: 'state.entered', state: choice.to, via: 'human', reason: comment },
    { type: 'note.added', kind: 'decision', text },
  ];
}

function valuesFor(park: Park, to: string, values: JsonObject = {}): Pick<Answer, 'values'> {
  const schema = park.kind === 'server-question' && to === 'accept' && park.ask.schema;
  if (!schema) return {};
  const parsed = z.fromJSONSchema({ ...schema, additionalProperties: false }).safeParse(values);
  if (parsed.success) return { values: parsed.data as JsonObject };
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new SignalboxError('invalid-request', `The values do not fit the server's form. ${problems.join('; ')}.`);
}

function evidenceChanged(paths: string[]): SignalboxError {
  return new SignalboxError(
    'evidence-changed',
    `The evidence has changed: ${paths.join(', ')}. Look at it again, then decide.`,
  );
}

async function notPending(workspace: Workspace, session: Session, request?: string): Promise<SignalboxError> {
  const journal = journalOf(workspace);
  const [record] =
    request === undefined
      ? await Array.fromAsync(journal.answeredRequests(session.id))
      : [await journal.request(request)];
  if (record?.answer && record.session === session.id && request !== undefined) {
    return new SignalboxError('already-decided', `This was already decided: ${describeDecision(record)}.`);
  }
  const now =
    session.status === 'awaiting_decision'
      ? 'is waiting for another decision now'
      : `is not waiting for a decision: it is ${session.status}`;
  const last =
    record?.answer && request === undefined
      ? ` Its last request was already decided: ${describeDecision(record)}.`
      : '';
  return new SignalboxError('session-not-parked', `Session ${session.id} ${now}.${last}`);
}

function describeDecision({ park, answer, answeredAt = 0 }: RequestRecord): string {
  const { to, description } = chosenBy(park, answer ?? { to: '' });
  return `${answer?.by} chose "${to}" (${description.trim()}) at '${park.state}' on ${new Date(answeredAt).toISOString()}`;
}
