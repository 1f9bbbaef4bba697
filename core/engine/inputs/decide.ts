import * as z from 'zod';
import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, type JsonObject } from '#core/domain/basics/json.ts';
import { approvalsNeeded, expiryChoice, isAmong, turnsBack } from '#core/domain/kernel/deciders.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { type Choosing, chosenBy, lockedBy, pickChoice, typeOf } from '#core/domain/session/choices.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Answer, Choice, Evidence, Park } from '#core/domain/session/parks.ts';
import { type Approval, standingApprovals } from '#core/domain/session/progress.ts';
import { instructionsOf } from '#core/domain/session/question.ts';
import type { Session } from '#core/domain/session/session.ts';
import { hasExpired, standingOf } from '#core/domain/session/standing.ts';
import { faultPoint } from '#core/platform/fault-points.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Change } from '../session/commit.ts';
import type { Runner } from '../session/runner.ts';
import { type EvidenceRead, readEvidence, reconcileFiles } from '../session/session-files.ts';
import { answering, chainTo } from './answers.ts';
import { approvalsBefore, authorise, updating } from './authority.ts';
import { correct, describeCorrections } from './corrections.ts';
import { enterAtRequest } from './requests.ts';
import type { AcceptedInput, InputPlan } from './sessions.ts';

export interface Deciding extends Choosing {
  by: string;
  /** Whom the rules are put to. The default is the folder's owner. */
  principal?: Principal;
  /** Corrections: variables by name, and the text of files by path. */
  set?: JsonObject;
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
  /** How many corrections the decider saw. The default is none if they name the evidence that they saw, and else all. */
  corrections?: number;
}

/**
 * The one way to decide. A decision takes one transition of one request, and is refused if the evidence or the
 * messages are not as the decider saw them.
 */
export function decide(workspace: Workspace, session: string, deciding: Deciding): Promise<AcceptedInput> {
  const bound = { ...deciding, asOf: deciding.asOf ?? Date.now() };
  return enterAtRequest(workspace, session, deciding.request, (runner) => planDecision(runner, bound));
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
  return holder ? readEvidence(holder, paths, park.evidence) : { evidence: park.evidence };
}

type OpenPark = Extract<Park, { transitions: Choice[] }>;

async function planDecision(
  runner: Runner,
  deciding: Deciding & { asOf: number },
  isSecondLook = false,
): Promise<InputPlan> {
  const { request, asOf, by, principal = OWNER, set = {} } = deciding;
  const { park, stoppedAt } = runner.session;
  // Not the park's own time: a child's request is made long before its turn comes to be presented.
  const isMeant = park && (request === undefined ? stoppedAt <= asOf : park.id === request);
  if (!isMeant || !('transitions' in park)) throw await notPending(runner.workspace, runner.session, request);
  const { standing, isOverride } = await authorise(runner, park, principal);
  const choice = pickChoice(park, deciding);
  if (turnsBack(choice) && Object.keys(set).length > 0)
    throw new SignalboxError('invalid-request', 'A correction goes with an approval, and this choice is none.');

  const { chain, leaf } = await chainTo(runner, park);
  const paths = ('evidence' in park ? park.evidence : []).map(({ path }) => normalisePath(path) ?? '');
  const isTouched = (holderOf(leaf, park) ?? leaf).files().watch(paths);
  const { evidence: current, blobs } = await currentEvidence(leaf, park);
  await faultPoint('evidence-read');
  requireSeen(park, current, deciding);
  if (park.kind === 'reapproval' && choice.to === 'confirm') requireUnchanged(park.evidence, current);
  // A sign-in is a fact, on which no message bears.
  if (park.kind !== 'sign-in') requireMessagesSeen(runner.session, deciding);

  const signature = { by, signedInBy: principal.signedInBy, at: new Date().toISOString() };
  const edits = await correct(leaf, {
    set,
    editable: standing.rule.editable ?? [],
    evidence: current,
    signature,
    principal,
  });
  const { evidence } = edits;
  const variables = { ...leaf.variables, ...edits.values };
  const comment = deciding.comment?.trim() || undefined;
  const number = park.transitions.indexOf(choice) + 1;
  const own: Approval = {
    ...signature,
    choice: number,
    comment,
    evidence,
    basis: sha256(canonicalJson([evidence, variables])),
  };
  const approvals = approvalsBefore(own, park.progress?.approvals, edits.corrections.length > 0);
  const corrections = [...(park.progress?.corrections ?? []), ...edits.corrections];
  const progress = {
    ...park.progress,
    ...(approvals.length > 0 && { approvals }),
    ...(corrections.length > 0 && { corrections }),
  };
  const agreeing = standingApprovals(progress).filter((approval) => approval.choice === number).length + 1;

  let changes: Change[];
  if (isOverride || agreeing >= approvalsNeeded(standing.rule, choice)) {
    const answer: Answer = {
      to: choice.to,
      choice: number,
      by,
      signedInBy: principal.signedInBy,
      ...(isOverride && { override: true }),
      ...(isOverride &&
        standing.approvers.length > 0 &&
        !isAmong(standing.approvers, { name: by }) && { unlisted: true }),
      comment,
      evidence,
      ...progress,
      ...valuesFor(park, choice.to, deciding.values),
    };
    const locked = lockedBy(park, answer).variables;
    const move = park.kind === 'decision' ? moveOf(park, choice, answer) : [];
    changes = await answering(chain, park, answer, move, blobs);
    // Ahead of the answer, so that it is on the corrected values that the approval rests.
    const [, events] = changes.at(-1)!;
    events.splice(
      events.findIndex(({ type }) => type === 'park.answered'),
      0,
      ...edits.files,
      ...setting(variables, locked, locked),
    );
  } else {
    const names = Object.keys(edits.values);
    const locked = names.filter((name) => leaf.session.variables.get(name)?.locked);
    const update = {
      ...(park.template && instructionsOf(park.template.text, variables)),
      // The next person decides on what this one did.
      ...(evidence && { evidence }),
      progress: { ...progress, approvals: [...approvals, own] },
    };
    changes = updating(
      chain,
      update,
      [...(await reconcileFiles(leaf)), ...edits.files, ...setting(variables, names, locked)],
      blobs,
    );
  }
  // Large files take a while to get here. A touch may also have changed nothing, as when a lost file was restored.
  const touched = paths.filter(isTouched);
  if (touched.length === 0) return { disposition: 'decide', changes, sync: true };
  if (isSecondLook) throw evidenceChanged(touched);
  return planDecision(runner, deciding, true);
}

/** Ends a request whose deadline has passed, along the transition that its rule names. No person is on the record. */
export function expire(workspace: Workspace, session: string, request: string): Promise<AcceptedInput> {
  return enterAtRequest(workspace, session, request, async (runner) => {
    const { park } = runner.session;
    if (park?.id !== request || park.kind !== 'decision') throw await notPending(workspace, runner.session, request);
    const standing = standingOf((await configOf(workspace)).decisions, park, Date.now());
    if (!hasExpired(standing, park)) throw new SignalboxError('session-not-parked', 'This has not expired.');
    const index = expiryChoice(standing.rule, park.transitions);
    const choice = park.transitions[index]!;
    const { chain, leaf } = await chainTo(runner, park);
    const { evidence, blobs } = await currentEvidence(leaf, park);
    const comment = `Nobody decided within ${standing.rule.expire?.after}.`;
    const answer: Answer = {
      to: choice.to,
      choice: index + 1,
      by: 'system',
      signedInBy: 'system',
      comment,
      evidence,
      ...park.progress,
    };
    const changes = await answering(chain, park, answer, moveOf(park, choice, answer), blobs);
    return { disposition: 'decide', changes, sync: true };
  });
}

function setting(variables: JsonObject, names: string[], locked: string[]): SessionEvent[] {
  const values = Object.fromEntries(names.map((name) => [name, variables[name] ?? null]));
  return names.length > 0 ? [{ type: 'variables.set', values, locked, by: 'person' }] : [];
}

function requireSeen(park: OpenPark, evidence: Evidence[] = [], deciding: Deciding): void {
  const seen = deciding.evidence ?? ('evidence' in park ? park.evidence : []);
  const changed = evidence.filter((file) => !seen.some(({ path, hash }) => path === file.path && hash === file.hash));
  const unseen = park.progress?.corrections?.slice(deciding.corrections ?? (deciding.evidence ? 0 : Infinity)) ?? [];
  const names = [
    ...changed.map(({ path }) => path),
    ...unseen.map((each) => ('file' in each ? each.file : each.variable)),
  ];
  if (names.length > 0) throw evidenceChanged([...new Set(names)]);
}

/** A call that waits was made of the evidence as it was, so to accept a newer version would not change what is sent. */
function requireUnchanged(asked: Evidence[], current: Evidence[] = []): void {
  const changed = current.filter(({ hash }, index) => hash !== asked[index]?.hash).map(({ path }) => path);
  if (changed.length === 0) return;
  throw new SignalboxError(
    'invalid-decision-target',
    `This call was prepared before ${changed.join(', ')} changed, and would not use the change. Undo the change, or refuse the call and have the step tried again.`,
  );
}

function requireMessagesSeen({ lateMessages }: Session, { messages, by }: Deciding): void {
  const unread = messages === undefined ? lateMessages.filter((each) => each.by !== by) : lateMessages.slice(messages);
  if (unread.length === 0) return;
  const what = unread.length === 1 ? 'A message has' : `${unread.length} messages have`;
  throw new SignalboxError('unread-message', `${what} arrived since this was asked. Read what was said, then decide.`);
}

function moveOf(park: OpenPark, choice: Choice, answer: Answer): SessionEvent[] {
  const { state, transitions } = park;
  const { comment, corrections = [] } = answer;
  const sharesTarget = transitions.some((other) => other !== choice && other.to === choice.to);
  const edge = typeOf(choice) ?? (sharesTarget && `"${choice.description.trim()}"`);
  const earlier = standingApprovals(answer).flatMap((each) =>
    each.comment ? `\nAn earlier approver's comment: ${each.comment}` : [],
  );
  const what =
    answer.signedInBy === 'system'
      ? `The request at '${state}' has expired, and is not approved. ${comment}`
      : `A person decided at '${state}'${edge ? ` (${edge})` : ''}.${comment ? ` Their comment: ${comment}` : ''}`;
  const text = `[decision] ${what}${earlier.join('')}${describeCorrections(corrections)}\nThe session is now in state '${choice.to}'.`;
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
