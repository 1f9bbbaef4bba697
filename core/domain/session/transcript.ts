import type { JsonObject } from '../basics/json.ts';
import type { EventOf, NoteKind, SessionEvent } from './events.ts';
import type { Image, Message, ToolCall, ToolMessage } from './model.ts';
import { type Batch, callKey, type Session } from './session.ts';

export const NOTE_TOOL = 'archmax_note';
/** About what a provider counts for one. */
const IMAGE_CHARS = 6000;

/** Adds to the transcript, after the results of any calls that are still open. */
export function append(session: Session, message: Message): void {
  if (session.batch) {
    session.batch.held.push(message);
    return;
  }
  session.messages.push(message);
  session.history.push(...itemsOf(session, message));
  session.transcriptChars += charsOf(message);
  addToContext(session, message);
}

function addToContext(session: Session, message: Message): void {
  session.context.push(message);
  session.contextChars += charsOf(message);
  if (message.role === 'tool' && message.name !== NOTE_TOOL) session.resultChars += charsOf(message);
}

/** A note is a call and its result, because a model takes a user message for a new request. */
export function noteMessages(id: string, text: string): Message[] {
  return [
    { role: 'assistant', text: '', toolCalls: [{ id, name: NOTE_TOOL, args: {} }] },
    { role: 'tool', callId: id, name: NOTE_TOOL, text },
  ];
}

export function appendNote(session: Session, kind: NoteKind, text: string): void {
  const id = `note_${session.seq}_${session.messages.length + (session.batch?.held.length ?? 0)}`;
  const messages: Message[] = kind === 'opening' ? [{ role: 'user', text }] : noteMessages(id, text);
  for (const message of messages) {
    session.noteKinds.set(message, kind);
    append(session, message);
  }
}

export function resultOf(call: ToolCall, text: string, isError: boolean, images?: Image[]): ToolMessage {
  return {
    role: 'tool',
    callId: call.id,
    name: call.name,
    text,
    ...(isError && { isError }),
    ...(images && { images }),
  };
}

/** Moves a batch's results into the transcript, in the order of the calls. Every call gets exactly one. */
export function closeBatch(session: Session): void {
  if (!session.batch) return;
  const messages = messagesOfBatch(session, session.batch);
  session.batch = undefined;
  for (const message of messages) append(session, message);
}

function messagesOfBatch(session: Session, { seq, calls, results, held }: Batch): Message[] {
  const unanswered = (call: ToolCall, index: number): ToolMessage => {
    const key = callKey(seq, index);
    const begun = [...session.steps].some(
      ([other, step]) => (other === key || other.startsWith(`${key}/`)) && (step.started ?? step.child),
    );
    const text = begun ? 'Interrupted. It may or may not have taken effect; do not repeat it unasked.' : 'Not run.';
    return resultOf(call, text, true);
  };
  return [...calls.map((call, index) => results[index] ?? unanswered(call, index)), ...held];
}

/** The messages of the agent's next request. */
export function requestMessages(session: Session): readonly Message[] {
  return session.batch ? [...session.context, ...messagesOfBatch(session, session.batch)] : session.context;
}

export function brief(session: Session, { situation, note }: EventOf<'situation.told'>): void {
  const from = session.context.length;
  const briefing = (session.briefing ??= {
    opening: situation,
    latest: situation,
    latestAt: 0,
    notes: new Set(),
    from,
  });
  briefing.latest = situation;
  briefing.latestAt = session.updatedAt;
  for (const message of note ? noteMessages(`status_${session.seq}`, note) : []) {
    briefing.notes.add(message);
    addToContext(session, message);
  }
}

/** Takes the briefing's notes away, which would contradict the next prompt. */
export function endBriefing(session: Session): void {
  const { briefing, context } = session;
  session.briefing = undefined;
  for (const message of briefing?.notes.size ? context.splice(briefing.from) : []) {
    if (briefing?.notes.has(message)) session.contextChars -= charsOf(message);
    else context.push(message);
  }
}

export function clearResults(session: Session, { results }: EventOf<'results.cleared'>): void {
  const texts = new Map(results.map(({ callId, text }) => [callId, text]));
  const cleared = (message: Message): Message =>
    message.role === 'tool' && texts.has(message.callId)
      ? { ...message, text: texts.get(message.callId)!, images: undefined }
      : message;
  replaceContext(session, session.context.map(cleared));
}

export function replaceWithSummary(session: Session, upTo: number, text: string): void {
  endBriefing(session);
  const { context, messages } = session;
  session.summarisedUpTo = upTo;
  session.lastCounted = undefined;
  replaceContext(session, [{ role: 'user', text }, ...context.slice(context.length - (messages.length - upTo))]);
}

function replaceContext(session: Session, context: Message[]): void {
  Object.assign(session, { context: [], contextChars: 0, resultChars: 0 });
  for (const message of context) addToContext(session, message);
}

export function charsIn(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + charsOf(message), 0);
}

export function charsOf(message: Message): number {
  if (message.role !== 'assistant') return message.text.length + (message.images?.length ?? 0) * IMAGE_CHARS;
  const calls = message.toolCalls ?? [];
  return calls.reduce((sum, call) => sum + call.name.length + JSON.stringify(call.args).length, message.text.length);
}

/** A message as hooks, graders and outcomes show it. */
export type HistoryItem = {
  role: 'user' | 'assistant' | 'tool' | 'runtime';
  text: string;
  toolCalls?: { id: string; name: string; args: JsonObject }[];
  tool?: string;
  id?: string;
  note?: NoteKind;
};

/** The transcript so far, oldest first, or only its `last` items. */
export function historyOf(session: Session, last: number = Infinity): HistoryItem[] {
  return session.history.slice(-last).concat(itemsOfBatch(session)).slice(-last);
}

/** What follows `history` while some calls of a reply are still open. */
export function itemsOfBatch(session: Session): HistoryItem[] {
  const { results = [], held = [] } = session.batch ?? {};
  return [...results, ...held].flatMap((message) => (message ? itemsOf(session, message) : []));
}

/** A note takes two messages and gives one item. */
function itemsOf({ noteKinds }: Session, message: Message): HistoryItem[] {
  const item = itemOf(message, noteKinds.get(message));
  return item ? [Object.freeze(item)] : [];
}

function itemOf(message: Message, note?: NoteKind): HistoryItem | undefined {
  const { role, text } = message;
  if (note) return role === 'assistant' ? undefined : { role: role === 'user' ? 'user' : 'runtime', text, note };
  if (message.role === 'tool') return { role, text, tool: message.name, id: message.callId };
  if (message.role === 'user' || !message.toolCalls?.length) return { role, text };
  return { role, text, toolCalls: message.toolCalls.map(({ id, name, args }) => ({ id, name, args })) };
}

export interface Speech {
  /** `workflow` is what no model wrote: a script's message, or a fixed notice. */
  from: 'person' | 'agent' | 'workflow';
  text: string;
}

/** What an event says to a person, or hears from one. */
export function speechOf(event: SessionEvent): Speech | undefined {
  const said = (from: Speech['from'], text: string) => (text.trim() === '' ? undefined : { from, text });
  switch (event.type) {
    case 'message.added':
      return said(event.role === 'user' ? 'person' : 'workflow', event.text);
    case 'text.spoken':
      return said('agent', event.text);
    case 'model.replied':
      return event.purpose === 'agent' || event.purpose === 'parked' ? said('agent', event.message.text) : undefined;
    default:
      return undefined;
  }
}
