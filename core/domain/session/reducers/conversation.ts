import type { Usage } from '../model.ts';
import { Session } from '../session.ts';
import { append, appendNote, brief, clearResults, closeBatch, replaceWithSummary, resultOf } from '../transcript.ts';
import { addUsage, usageOfCall } from '../usage.ts';
import { type Reducers, indexInBatch, stepAt, count } from './shared.ts';

/** What is said, and the calls and hooks that follow from it. */
export const CONVERSATION_REDUCERS = {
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
    session.justDecided = undefined;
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
    session.justDecided = undefined;
  },

  'artifact.verified'(session, { artifact, runId }) {
    session.verifications.set(artifact, runId);
  },

  'milestones.noted'() {},
} satisfies Partial<Reducers>;

export function correctionKey({ state, phase, index }: { state: string; phase: string; index: number }): string {
  return `${state}:${phase}:${index}`;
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
