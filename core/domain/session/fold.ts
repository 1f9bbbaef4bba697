import { canonicalJson } from '../basics/json.ts';
import { aboutOf } from './about.ts';
import { approvalsOn, noteAnswer, noteVariables, routeTo } from './approvals.ts';
import { lockedBy } from './choices.ts';
import type { Entry, EventOf, SessionEvent } from './events.ts';
import { milestonesOf } from './milestones.ts';
import type { Usage } from './model.ts';
import type { Disposition } from './outcome.ts';
import { isBetweenSteps, isSameCall, type Park, STATUS_OF_PARK } from './parks.ts';
import { forgetFailure } from './retry.ts';
import { callKey, Session, type StepRecord, type TrailStep } from './session.ts';
import { tallyEvent, tallyTime } from './tally.ts';
import {
  append,
  appendNote,
  brief,
  clearResults,
  closeBatch,
  endBriefing,
  replaceWithSummary,
  resultOf,
} from './transcript.ts';
import { addUsage, NO_USAGE, usageOfCall } from './usage.ts';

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

type Reducers = { [Type in SessionEvent['type']]: (session: Session, event: EventOf<Type>) => void };

const REDUCERS: Reducers = {
  'session.created'(session, { workflow, origin, replies, rehearsal, parent }) {
    Object.assign(session, { workflow, origin, replies, rehearsal, parent, createdAt: session.updatedAt });
  },

  'session.forked'(session, { from, seq, replies, by }) {
    if (by) session.starters.add(by);
    const latestByState = new Map(session.decisions.map((made) => [`${made.park.session} ${made.park.state}`, made]));
    session.fork = { from, seq, unconfirmed: [...latestByState.values()] };
    Object.assign(session, { replies, origin: 'app', lastCallUnpriced: false, createdAt: session.updatedAt });
    // What a person allowed the original to do, they have not allowed the fork.
    for (const step of session.steps.values()) step.answers = undefined;
    // The original paid for the steps that were copied.
    session.usage = NO_USAGE;
    for (const child of session.children.values()) child.usage = NO_USAGE;
    if (session.park) withdrawPark(session);
  },

  'session.resumed'(session, { model }) {
    session.wasWoken ||= session.status === 'running';
    if (model !== undefined && session.replies.kind === 'provider')
      session.replies = { kind: 'provider', model: model || undefined };
    Object.assign(session, { status: 'running', ending: undefined, lastCallUnpriced: false });
  },

  'state.retried'(session) {
    forgetFailure(session);
    wake(session);
  },

  'approval.lapsed'({ route }, { request }) {
    for (const approval of approvalsOn(route)) if (approval.park.id === request) approval.lapse = 'evidence';
  },

  'script.drew'(session, { key, seed, clock }) {
    const draws = (stepAt(session, key).draws ??= { seed, clock: [] });
    for (const reading of clock) draws.clock.push(reading);
  },

  'session.restored'(session) {
    session.isRestored = true;
    // Leave that was given before the backup may have been used since.
    for (const { answers } of session.steps.values()) delete answers?.['repeat-effect'];
  },

  'sources.pinned'(session, event) {
    session.pinned = event;
    // A verdict belongs to the hook that gave it, and another may have its place now.
    for (const step of session.steps.values()) step.hook = undefined;
  },

  'turn.opened'(session, { trigger, state, by }) {
    if (by) session.starters.add(by);
    session.lockedFiles = [];
    Object.assign(session, { status: 'running', ending: undefined, lastCallUnpriced: false, turn: { trigger, state } });
    closeBatch(session);
    for (const child of session.children.values()) child.status = 'finished';
    Object.assign(session, { wasWoken: false, isRestored: false, outage: undefined });
    session.entryState ??= state;
    session.lateMessages = [];
    session.corrections.clear();
    session.parks.clear();
    session.steps.clear();
    if (state !== session.state) session.route = routeTo([], state);
    for (const approval of approvalsOn(session.route)) approval.lapse ??= 'turn';
    for (const earlier of session.earlierCalls) earlier.happened &&= 'earlier-turn';
    beginVisit(session, state);
    wake(session);
    addToTrail(session, { to: state, kind: 'trigger', reason: trigger });
  },

  'turn.ended'(session, event) {
    // The turn's open calls stay as they are until another opens, since one that ended in an error can be resumed.
    if (session.park) withdrawPark(session);
    session.otherParks = [];
    Object.assign(session, { status: event.status, ending: event, stoppedAt: session.updatedAt });
    const { since = session.updatedAt, retries = -1 } = session.outage ?? {};
    session.outage = event.outage ? { reason: event.reason ?? '', since, retries: retries + 1 } : undefined;
    if (event.status === 'completed') session.visit.completed = true;
    // No turn opened, so nothing that was said answers this input.
    if (event.status === 'rejected' && event.code === 'refused') session.spokenFrom = session.spoken.length;
  },

  'event.delivered'(session, { trigger }) {
    addToTrail(session, { to: session.state, kind: 'trigger', reason: trigger });
  },

  'firing.received'(session, { firing }) {
    session.firings.add(firing);
    session.wasWoken = true;
  },

  'state.entered'(session, { state, via, reason, gatePassed, evidence }) {
    if (via === 'reset') session.corrections.clear();
    if (via === 'on_error') {
      for (const hook of session.corrections.keys()) {
        if (hook.startsWith(`${session.state}:`)) session.corrections.delete(hook);
      }
    }
    if (session.batch) session.batch.moved = true;
    session.route = routeTo(via === 'reset' ? [] : session.route, state);
    beginVisit(session, state, gatePassed, evidence);
    count(session.entriesSinceInput, state);
    addToTrail(session, { to: state, kind: via, ...(reason && { reason }) });
  },

  'gate.passed'(session) {
    session.visit.gatePassed = true;
  },

  'variables.set'(session, event) {
    const { values, locked, by } = event;
    noteVariables(session, event);
    const overwritten = (session.visit.overwritten ??= new Map());
    for (const [name, value] of Object.entries(values)) {
      if (by !== 'agent') overwritten.delete(name);
      else if (!overwritten.has(name)) overwritten.set(name, session.variables.get(name));
      session.variables.set(name, { value, locked: locked.includes(name), by });
    }
  },

  'locks.released'(session, { names }) {
    for (const name of names) {
      const variable = session.variables.get(name);
      if (variable) session.variables.set(name, { ...variable, locked: false });
    }
  },

  'file.changed'(session, { path, content }) {
    session.files.set(path, content);
    const hashes = session.fileHistories.get(path)?.hashes ?? new Set();
    if (content) hashes.add(content.hash);
    session.fileHistories.set(path, { changedAt: session.updatedAt, hashes });
  },

  'message.added'(session, { role, text, by }) {
    append(session, { role, text });
    if (role === 'assistant') return say(session, text);
    if (!session.park) return hear(session);
    // A question about a park leaves the step that parked as it is, or the step would not find its earlier work.
    Object.assign(session, { owesReply: 'answer', spokenFrom: session.spoken.length });
    session.lateMessages.push({ text, by });
  },

  'text.spoken'(session, { text }) {
    session.visit.announced = session.visit.seq === session.seq;
    say(session, text);
  },

  'note.added'(session, { kind, text }) {
    appendNote(session, kind, text);
    hear(session);
  },

  'prompt.changed'(session, { prompt }) {
    session.prompt = prompt;
  },

  'situation.told': brief,

  'model.asked'() {},

  'model.replied'(session, event) {
    const { purpose, key, message, usage } = event;
    charge(session, event);
    count(session.replyCounts, `${purpose}:${session.state}`);
    if (key !== undefined) {
      stepAt(session, key).reply = event;
      return;
    }
    say(session, message.text);
    if (purpose === 'parked') {
      // Its calls are refused outright, so they never reach the transcript.
      if (message.text.trim()) append(session, { role: 'assistant', text: message.text });
      return;
    }
    session.lastCounted = { tokens: usage.inputTokens ?? 0, chars: session.contextChars };
    append(session, message);
    session.steps.clear();
    session.visit.modelCalls++;
    session.visit.modelCallsSinceInput++;
    const calls = message.toolCalls ?? [];
    session.stepsSinceInput += calls.length > 0 ? 2 : 1;
    if (calls.length === 0) session.finalReply = session.seq;
    else session.batch = { seq: session.seq, calls, results: [], moved: false, held: [] };
  },

  'review.charged': charge,

  'results.cleared': clearResults,

  'history.summarised'(session, { upTo, text }) {
    replaceWithSummary(session, upTo, text);
  },

  'call.started'(session, event) {
    const step = stepAt(session, event.key);
    step.started = event;
    // Leave to try again covers one attempt.
    for (const kind of ['unknown-outcome', 'sign-in', 'server-question'] as const) delete step.answers?.[kind];
    for (const { path } of event.changes ?? []) session.mountFilesChanged.add(path);
  },

  'call.finished'(session, event) {
    Object.assign(stepAt(session, event.key), { finished: event, finishedSeq: session.seq });
    if (event.isUnknown)
      session.earlierCalls.push({ key: event.key, call: { tool: event.tool, args: event.args ?? {} } });
    for (const { path, inMount } of event.saved ?? []) if (inMount) session.mountFilesChanged.add(path);
    if (typeof event.outside === 'number') session.recordedResultsUsed.add(event.outside);
    const { batch } = session;
    const index = indexInBatch(session, event.key);
    const call = batch?.calls[index];
    if (!batch || !call) return;
    batch.results[index] = resultOf(call, event.text, event.status !== 'ok', event.images);
    if (batch.calls.every((_, other) => batch.results[other])) closeBatch(session);
  },

  'hook.finished'(session, event) {
    stepAt(session, event.key).hook = event;
    const hook = correctionKey(event);
    if (event.verdict === 'ok') session.corrections.delete(hook);
    else if (event.attemptsLeft !== undefined) count(session.corrections, hook);
  },

  'automated.finished'(session) {
    session.stepsSinceInput++;
  },

  'artifact.verified'(session, { artifact, runId }) {
    session.verifications.set(artifact, runId);
  },

  'milestones.noted'() {},

  'failure.noted'(session, event) {
    session.failures.push({ ...event, modelCall: session.visit.modelCalls });
  },

  /** A success undoes one failure of an earlier reply: the one whose arguments it repeats, else the oldest. */
  'child.recovered'(session, { workflow, args }) {
    const earlier = session.failures.filter(
      ({ child, modelCall }) => child?.workflow === workflow && modelCall < session.visit.modelCalls,
    );
    const undone = earlier.find(({ child }) => canonicalJson(child?.args) === canonicalJson(args)) ?? earlier[0];
    session.failures = session.failures.filter((failure) => failure !== undone);
  },

  'wait.requested'(session, event) {
    session.waitRequest = event;
    session.failures = [];
    count(session.parks, session.state);
  },

  'park.opened'(session, { park, handoff = false, others = [] }) {
    session.otherParks = others;
    Object.assign(session, {
      park,
      status: STATUS_OF_PARK[park.kind],
      owesReply: handoff && 'handoff',
      stoppedAt: session.updatedAt,
    });
    if (park.delegation) return;
    if (park.kind === 'decision') session.decisionsAsked = park.seq;
    if (park.kind === 'input') session.waitRequest = undefined;
  },

  'park.updated'(session, { park }) {
    session.park = park;
  },

  'park.answered'(session, { answer }) {
    const { park, fork } = session;
    leavePark(session);
    session.lateMessages = [];
    if (!park) return;
    if (isBetweenSteps(park)) wake(session);
    session.wasWoken ||= STATUS_OF_PARK[park.kind] !== 'paused';
    if (park.kind === 'decision' && !park.delegation) session.lockedFiles = lockedBy(park, answer).files;
    if (park.kind === 'decision') session.decisions.push({ park, answer });
    noteAnswer(session, park, answer);
    if (park.kind === 'unknown-outcome' && park.earlier) {
      session.earlierCalls = session.earlierCalls.flatMap((earlier) =>
        earlier.key !== park.earlier ? earlier : answer.to === 'happened' ? { ...earlier, happened: 'this-turn' } : [],
      );
    }
    if (park.kind === 'repeat-effect' && answer.to === 'run')
      session.earlierCalls = session.earlierCalls.filter(({ call }) => !isSameCall(call, park.call));
    if (fork) fork.unconfirmed = fork.unconfirmed.filter((copied) => !decidesAgain(park, answer.to, copied.park));
    if ('key' in park && !park.delegation) (stepAt(session, park.key).answers ??= {})[park.kind] = answer;
    if (park.kind === 'server-question' && !park.delegation)
      stepAt(session, park.key).question = { ask: park.ask, answer };
  },

  'park.withdrawn': withdrawPark,

  'child.started'(session, { key, child, workflow, args, mocked }) {
    stepAt(session, key).child = child;
    const toolCallId = session.batch?.calls[indexInBatch(session, key)]?.id;
    session.children.set(child, {
      id: child,
      key,
      workflow,
      args,
      toolCallId,
      mocked,
      startedAt: session.updatedAt,
      status: 'running',
      usage: NO_USAGE,
    });
  },

  'child.parked'(session, { child, usage }) {
    Object.assign(session.children.get(child) ?? {}, { status: 'parked', usage });
  },

  'child.counted'(session, { child, usage }) {
    Object.assign(session.children.get(child) ?? {}, { usage });
  },

  'child.finished'(session, { child: id, status, usage, unknown = [] }) {
    for (const [index, call] of unknown.entries()) session.earlierCalls.push({ key: `${id}/${index}`, call });
    const child = session.children.get(id);
    if (!child) return;
    Object.assign(child, { status: 'finished', usage });
    session.outage = undefined;
    session.otherParks = session.otherParks.filter((park) => !`${park.session}~`.startsWith(`${id}~`));
    const { workflow } = child;
    addToTrail(session, { to: session.state, kind: 'sub-workflow', workflow, status });
  },
};

export function correctionKey({ state, phase, index }: { state: string; phase: string; index: number }): string {
  return `${state}:${phase}:${index}`;
}

/** Whether a fork's answer `to` at `park` takes the place of a decision that it only copied. */
function decidesAgain(park: Park, to: string, copied: Park): boolean {
  if (park.kind === 'reapproval') return to === 'confirm' && park.decision === copied.id;
  return park.kind === 'decision' && !park.delegation && !copied.delegation && park.state === copied.state;
}

function beginVisit(session: Session, state: string, gatePassed = false, evidence: readonly string[] = []): void {
  if (state !== session.state) endBriefing(session);
  // Each new message in a finished state calls for that advice again.
  if (session.briefing) session.briefing.latest = { ...session.briefing.latest, followUp: '' };
  session.state = state;
  session.visit = { seq: session.seq, gatePassed, modelCalls: 0, modelCallsSinceInput: 0, evidence };
  session.finalReply = undefined;
  session.waitRequest = undefined;
  session.failures = [];
}

/** Outside input restarts the limits that stop a session from spinning by itself. */
function wake(session: Session): void {
  session.stepsSinceInput = 0;
  session.visit.modelCallsSinceInput = 0;
  session.entriesSinceInput.clear();
  session.spokenFrom = session.spoken.length;
}

function leavePark(session: Session): void {
  Object.assign(session, { status: 'running', park: undefined, owesReply: false });
}

function withdrawPark(session: Session): void {
  const { park } = session;
  if (park?.kind === 'input' && !park.delegation) {
    session.waitRequest = { type: 'wait.requested', reason: park.reason, resumeAt: park.resumeAt };
  }
  leavePark(session);
}

function addToTrail({ trail, updatedAt }: Session, step: Omit<TrailStep, 'ts'>): void {
  trail.push(Object.freeze({ ...step, ts: updatedAt }));
}

function charge(session: Session, { usage }: { usage: Usage }): void {
  session.usage = addUsage(session.usage, usageOfCall(usage));
  session.lastCallUnpriced = usage.costUsd === undefined;
  session.outage = undefined;
}

function say(session: Session, text: string): void {
  if (text.trim() === '') return;
  session.spoken.push(text);
  session.hasSpoken = true;
  session.owesReply = false;
}

function hear(session: Session): void {
  session.hasSpoken = false;
  session.finalReply = undefined;
}

function indexInBatch({ batch }: Session, key: string): number {
  return batch?.calls.findIndex((_, index) => callKey(batch.seq, index) === key) ?? -1;
}

function stepAt(session: Session, key: string): StepRecord {
  const step = session.steps.get(key) ?? {};
  session.steps.set(key, step);
  return step;
}

function count(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
