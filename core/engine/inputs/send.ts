import { randomUUID } from 'node:crypto';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isNumber } from '#core/domain/basics/json.ts';
import { zoneOf } from '#core/domain/resources/paths.ts';
import type { Blobs, Origin, Rehearsal, ReplySource, SessionEvent } from '#core/domain/session/events.ts';
import { isFinished, Session } from '#core/domain/session/session.ts';
import { DOTTED_PATH, readPath } from '#core/domain/workflow/variables.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { abandonChildren, cancellation } from '../session/abandon.ts';
import {
  disabledReason,
  type Firing,
  openTurn,
  recordSpec,
  triggerOf,
  unfitReason,
  unpack,
} from '../session/firing.ts';
import { loadRecording } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { reconcileFiles } from '../session/session-files.ts';
import { addBlob, currentSources, type Sources } from '../session/sources.ts';
import { planDelivery, planReply } from './answers.ts';
import { idleRunner } from './idle-runner.ts';
import { type AcceptedInput, type InputPlan, sessionsOf } from './sessions.ts';

/** A source of replies as a caller names it. A recording is named by its path below the workflow's `tests/`. */
export type ReplyChoice =
  | Exclude<ReplySource, { kind: 'recording' }>
  | { kind: 'recording'; name: string; paceMs?: number };

export interface Sending extends Firing {
  workflow: string;
  session?: string;
  /** Where in the variables the session's id is. It outranks the trigger's own `session`. */
  sessionPath?: string;
  /** The id of the stored firing that this is. */
  firing?: string;
  /** These three are fixed when the session is created. */
  origin: Origin;
  replies?: ReplyChoice;
  rehearsal?: Rehearsal;
  /** Called with the session's id before anything is committed. */
  onSession?: (id: string, warning?: string) => void;
}

/** A message or firing. It opens a turn, or goes to a parked session as a delivery or a question. */
export async function send(workspace: Workspace, sending: Sending): Promise<AcceptedInput> {
  // A parked session runs on its pinned sources, so it must stay reachable while the file is broken.
  let sources: Sources | undefined;
  const current = (): Sources => (sources ??= currentSources(workspace, sending.workflow));
  const { id, warning } =
    sending.session === undefined ? sessionIdOf(current(), sending) : { id: sending.session, warning: undefined };
  checkRootId(id);
  sending.onSession?.(id, warning);

  const plan = (runner: Runner): InputPlan | Promise<InputPlan> => {
    const { seq, status, workflow } = runner.session;
    if (seq === 0) return planTurn(runner, current(), sending);

    if (workflow !== sending.workflow) throw unusable(id, `it is a session of workflow '${workflow}'`);
    if (isFinished(status)) return planTurn(runner, current(), sending);
    if (status === 'awaiting_input') return planDelivery(runner, sending);
    if (status === 'awaiting_decision') return planReply(runner, sending.message ?? '');
    const state =
      status === 'paused' ? 'is paused in the debugger' : 'is running, or was interrupted and needs resuming';
    throw new SignalboxError('session-not-resumable', `Session ${id} ${state}, so it cannot take a message.`);
  };
  // A stored firing has had to wait for its slot already.
  const source = sending.origin === 'api' ? 'api' : undefined;
  return sessionsOf(workspace).enter(id, plan, { create: true, firing: sending.firing, source });
}

/** Throws what is wrong with a firing's session id, variables or files as things stand, and changes nothing. */
export async function checkSending(
  workspace: Workspace,
  id: string,
  sending: Firing & { workflow: string },
): Promise<void> {
  checkRootId(id);
  const stored = await findSummary(workspace, id);
  if (stored && stored.workflow !== sending.workflow)
    throw unusable(id, `it is a session of workflow '${stored.workflow}'`);
  const check = (session: Session): Promise<void> => checkFit(workspace, session, sending);
  return stored ? lookAtSession(workspace, id, check) : check(new Session(id));
}

async function checkFit(workspace: Workspace, session: Session, sending: Firing & { workflow: string }): Promise<void> {
  const isStored = session.seq > 0;
  const runner = await idleRunner(workspace, session, await catalogOf(workspace));
  if (!isStored) checkNewId(runner);
  const { values, arriving } = unpack(runner, sending);
  // An open session takes it as a delivery or a question, which need not have the trigger's inputs.
  if (isStored && !isFinished(session.status)) return;
  runner.sources = currentSources(workspace, sending.workflow);
  const reason = await unfitReason(runner, triggerOf(runner.workflow, sending.trigger), values, arriving);
  if (reason) throw new SignalboxError('invalid-variable', reason);
}

function sessionIdOf(
  { workflow }: Sources,
  { trigger, sessionPath, variables }: Sending,
): { id: string; warning?: string } {
  if (sessionPath !== undefined && !DOTTED_PATH.test(sessionPath)) {
    throw new SignalboxError(
      'usage',
      `The session path "${sessionPath}" must be a dotted path over the variables, such as thread.id.`,
    );
  }
  const path = sessionPath ?? workflow.triggers.get(trigger)?.session;
  const found = path === undefined ? undefined : readPath(variables, path);
  if (isNumber(found) || (typeof found === 'string' && found !== '')) return { id: String(found) };
  const warning = path && `The session path "${path}" names nothing in the variables, so this starts a new session.`;
  return { id: `session-${randomUUID()}`, warning };
}

async function planTurn(runner: Runner, sources: Sources, sending: Sending): Promise<InputPlan> {
  const { session } = runner;
  const { origin, rehearsal } = sending;
  triggerOf(sources.workflow, sending.trigger);
  // Someone who is there is told at once. An unattended firing leaves a rejected turn as its trace.
  if (sources.workflow.disabled && ['cli', 'app', 'api'].includes(origin)) {
    throw new SignalboxError('disabled', disabledReason(sources.workflow));
  }
  if (session.seq === 0) checkNewId(runner);
  const before: SessionEvent[] =
    session.seq === 0
      ? [
          {
            type: 'session.created',
            workflow: sending.workflow,
            origin,
            ...replySource(runner.workspace, sending.workflow, sending.replies),
            rehearsal,
          },
        ]
      : await reconcileFiles(runner);
  // The stand-ins for mounts are needed to check the firing, before the event that holds them is applied.
  if (session.seq === 0) session.rehearsal = rehearsal;
  // A turn that ended in an error kept its children for a resume, which is now not to come.
  const left = await abandonChildren(runner, cancellation('Its caller began another turn.'));
  const events = [...before, ...left.events, ...(await openTurn(runner, sources, sending))];
  return { disposition: 'turn', changes: [[runner, events], ...left.changes], onCommitted: () => recordSpec(runner) };
}

/** The fields that set a session's source of replies, for the event that makes the session. */
export function replySource(
  workspace: Workspace,
  workflow: string,
  choice: ReplyChoice = { kind: 'provider' },
): { replies: ReplySource; blobs?: Blobs } {
  if (choice.kind !== 'recording') return { replies: choice };
  const { text, recording } = loadRecording(workspace, workflow, choice.name);
  const blobs = new Map<string, string>();
  return { replies: { ...choice, hash: addBlob(blobs, text), scripted: recording.scripted }, blobs };
}

function checkRootId(id: string): void {
  if (id.includes('~')) throw unusable(id, 'only the ids of sub-workflow sessions have a "~"');
}

function checkNewId({ session: { id }, catalog }: Runner): void {
  const [first = '', ...rest] = id.replace(/^\/+/, '').split('/');
  if (id.trim() === '' || id.length > 1000 || /\p{Cc}/u.test(id))
    throw unusable(id, 'an id is one line of 1 to 1,000 characters');
  if ([first, ...rest].includes('..')) throw unusable(id, 'it has a ".." segment');
  if (zoneOf(first) !== 'session' || catalog.mounts.some(({ name }) => name.split('/')[0] === first)) {
    throw unusable(id, `"${first}" is the name of a session area or a mount`);
  }
}

function unusable(id: string, why: string): SignalboxError {
  return new SignalboxError('usage', `The session id ${JSON.stringify(id.slice(0, 200))} cannot be used: ${why}.`);
}
