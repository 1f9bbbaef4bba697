import { approvalsOn, noteVariables, routeTo } from '../approvals.ts';
import { forgetFailure } from '../retry.ts';
import { Session } from '../session.ts';
import { closeBatch, endBriefing } from '../transcript.ts';
import { NO_USAGE } from '../usage.ts';
import { type Reducers, wake, withdrawPark, addToTrail, stepAt, count } from './shared.ts';

/** What begins, moves and ends a turn, and what it holds: variables and files. */
export const TURN_REDUCERS = {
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
} satisfies Partial<Reducers>;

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
