import * as z from 'zod';
import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { Blobs, SessionEvent } from '#core/domain/session/events.ts';
import type { Answer, Evidence, Park } from '#core/domain/session/parks.ts';
import type { Session } from '#core/domain/session/session.ts';
import { listOf } from '#core/domain/workflow/diagnostics.ts';
import { faultPoint } from '#core/platform/fault-points.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Change } from '../session/commit.ts';
import { type Firing, seedEvents, unpack } from '../session/firing.ts';
import type { Runner } from '../session/runner.ts';
import { type EvidenceRead, readEvidence, reconcileFiles } from '../session/session-files.ts';
import type { InputPlan } from './sessions.ts';

export interface Deciding {
  to: string;
  comment?: string;
  /** The form of a server's question, filled in. */
  values?: JsonObject;
  by: string;
  /** Decide this request only. */
  request?: string;
  /** With no `request`: decide only one that was pending at this time, in epoch milliseconds. */
  asOf?: number;
  /** The evidence as the decider saw it. The decision is refused if it has changed since. */
  evidence?: Evidence[];
}

/** The runners from a root down to the session whose park it presents. */
export async function chainTo(root: Runner, park: Park): Promise<{ chain: Runner[]; leaf: Runner }> {
  const chain = [root];
  let leaf = root;
  for (const number of park.session.split('~').slice(1)) {
    leaf = await leaf.storedChild(`${leaf.session.id}~${number}`);
    chain.push(leaf);
  }
  return { chain, leaf };
}

/** Ends a park in every session of its chain. `more` is what the answer does in the session that asked. */
export async function answering(
  chain: readonly Runner[],
  park: Park,
  answer: Answer,
  more: SessionEvent[] = [],
  blobs?: Blobs,
): Promise<Change[]> {
  const changes: Change[] = [];
  for (const runner of chain) {
    const answered: SessionEvent = { type: 'park.answered', request: park.id, answer, blobs };
    changes.push([runner, [...(await reconcileFiles(runner)), answered, ...(runner === chain.at(-1) ? more : [])]]);
  }
  return changes;
}

/** A decision's evidence as it is now. That of a fork's second asking is fixed when it is asked. */
export async function currentEvidence(leaf: Runner, park: Park): Promise<Partial<EvidenceRead>> {
  if (park.kind === 'decision')
    return readEvidence(
      leaf,
      park.evidence.map(({ path }) => path),
    );
  return park.kind === 'reapproval' ? { evidence: park.evidence } : {};
}

export async function planDecision(runner: Runner, deciding: Deciding, isSecondLook = false): Promise<InputPlan> {
  const { to, request, asOf = Infinity } = deciding;
  const { park, stoppedAt } = runner.session;
  // Not the park's own time: a child's request is made long before its turn comes to be presented.
  const isMeant = park && (request === undefined ? stoppedAt <= asOf : park.id === request);
  if (!isMeant || !('transitions' in park)) throw await notPending(runner.workspace, runner.session, request);

  const choices = park.transitions.map((choice) => choice.to);
  const choice = park.transitions.find((choice) => choice.to === to);
  if (!choice) {
    throw new SignalboxError(
      'invalid-decision-target',
      `"${to}" is not a choice at '${park.state}'.${didYouMean(to, choices)} Choose ${listOf(choices, 'or')}.`,
    );
  }
  const { chain, leaf } = await chainTo(runner, park);
  const bound = (park.kind === 'decision' && deciding.evidence && park.evidence) || [];
  const paths = bound.map(({ path }) => normalisePath(path) ?? '');
  const isTouched = leaf.files().watch(paths);
  const { evidence, blobs } = await currentEvidence(leaf, park);
  await faultPoint('evidence-read');
  const changed =
    deciding.evidence &&
    evidence?.filter(({ path, hash }) => !deciding.evidence?.some((seen) => seen.path === path && seen.hash === hash));
  if (changed?.length) throw evidenceChanged(changed.map(({ path }) => path));

  const { by } = deciding;
  const approvers = ('approvers' in park && park.approvers) || [];
  const unlisted = approvers.length > 0 && !approvers.some((name) => name.toLowerCase() === by.toLowerCase());
  const comment = deciding.comment?.trim() || undefined;
  const answer: Answer = { to, by, ...(unlisted && { unlisted }), comment, evidence, ...valuesFor(park, deciding) };
  const edge = choice.type && choice.type !== 'none' ? ` (${choice.type})` : '';
  const text = `[decision] A person decided at '${park.state}'${edge}.${comment ? ` Their comment: ${comment}` : ''}\nThe session is now in state '${to}'.`;
  const move: SessionEvent[] = [
    { type: 'state.entered', state: to, via: 'human', reason: comment },
    { type: 'note.added', kind: 'decision', text },
  ];
  const changes = await answering(chain, park, answer, park.kind === 'decision' ? move : [], blobs);
  // Large files take a while to get here. A touch may also have changed nothing, as when a lost file was restored.
  const touched = paths.filter(isTouched);
  if (touched.length === 0) return { disposition: 'decide', changes, sync: true };
  if (isSecondLook) throw evidenceChanged(touched);
  return planDecision(runner, deciding, true);
}

function valuesFor(park: Park, { to, values = {} }: Deciding): Pick<Answer, 'values'> {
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
    `The evidence has changed since it was shown: ${paths.join(', ')}. Look at it again, then decide.`,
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
  return `${answer?.by} chose "${answer?.to}" at '${park.state}' on ${new Date(answeredAt).toISOString()}`;
}

/** A message to a session that waits for a decision. It is answered, and moves nothing. */
export function planReply(runner: Runner, message: string): InputPlan {
  const { id, status } = runner.session;
  if (status !== 'awaiting_decision') {
    throw new SignalboxError('session-not-parked', `Session ${id} is not waiting for a decision: it is ${status}.`);
  }
  if (message.trim() === '') throw new SignalboxError('usage', 'The message is empty.');
  return { disposition: 'reply', changes: [[runner, [{ type: 'message.added', role: 'user', text: message }]]] };
}

const MAX_EVENT_VALUE_CHARS = 2000;

/** An event for a session that waits for one. With `request`, for that wait only. */
export async function planDelivery(runner: Runner, firing: Firing & { request?: string }): Promise<InputPlan> {
  const { id, status, park } = runner.session;
  const { trigger, message, request } = firing;
  if (!park || status !== 'awaiting_input' || (request !== undefined && park.id !== request)) {
    const now = status === 'awaiting_input' ? 'that wait has ended' : `it is ${status}`;
    throw new SignalboxError('session-not-awaiting-input', `Session ${id} is not waiting for this input: ${now}.`);
  }
  if (trigger.trim() === '') throw new SignalboxError('usage', 'A delivery needs a trigger id.');
  const { chain, leaf } = await chainTo(runner, park);
  const { values, arriving } = unpack(leaf, firing);
  const shown = Object.entries(values).map(([name, value]) => {
    const json = JSON.stringify(value);
    return `\n- ${name}${json.length > MAX_EVENT_VALUE_CHARS ? ' (read it with archmax_get_variables)' : `: ${json}`}`;
  });
  const events: SessionEvent[] = [
    { type: 'event.delivered', trigger },
    ...(await seedEvents(
      leaf,
      leaf.workflow.triggers.get(leaf.session.turn.trigger),
      { ...values, trigger },
      arriving,
    )),
    { type: 'note.added', kind: 'event', text: `[event] '${trigger}' arrived.${shown.join('')}` },
  ];
  if (message?.trim()) events.push({ type: 'message.added', role: 'user', text: message });
  return { disposition: 'deliver', changes: await answering(chain, park, { to: trigger }, events) };
}
