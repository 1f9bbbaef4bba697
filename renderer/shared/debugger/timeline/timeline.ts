import type { ShownEntry } from '#core/adapters/journal/journal.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { callKey, Session } from '#core/domain/session/session.ts';
import { addUsage, NO_USAGE, usageOfCall, type UsageTotal } from '#core/domain/session/usage.ts';

/** One row of the timeline: an event, with what only its neighbours in the journal know. */
export interface TimelineStep<Event extends SessionEvent = SessionEvent> {
  /** `<seq>.<index of the event>`. */
  id: string;
  /** The entry that ended it, and the one that began it. */
  seq: number;
  firstSeq: number;
  at: number;
  state: string;
  event: Event;
  /** The script, hook or call that it ran inside. */
  parent?: TimelineStep;
  /** The entries that hold a text of it which was cut short for display. */
  clipped: number[];
  /** Time spent working, never time spent waiting for a person. On a state's step, all of that visit's. */
  durationMs?: number;
  usage?: UsageTotal;
  /** For a state's step: where the session came from. */
  from?: string;
  /** For a call: what the tool got, and the variables and files that it changed. */
  args?: JsonObject;
  changes?: EventOf<'variables.set' | 'file.changed'>[];
  /** For an answer: what was asked. */
  park?: Park;
  /** For a sub-workflow that has ended: how. */
  result?: EventOf<'child.finished'>;
  /** For one that has not: its caller's turn has ended, so nothing is taking it forward. */
  isStopped?: boolean;
}

export type StepOf<Type extends SessionEvent['type']> = TimelineStep<EventOf<Type>>;

export function isStep<Type extends SessionEvent['type']>(step: TimelineStep, ...types: Type[]): step is StepOf<Type> {
  return (types as string[]).includes(step.event.type);
}

export function isVisit(step: TimelineStep): step is StepOf<'turn.opened' | 'state.entered'> {
  return isStep(step, 'turn.opened', 'state.entered');
}

export function depthOf({ parent }: TimelineStep): number {
  return parent ? depthOf(parent) + 1 : 0;
}

/** A journal as rows to read, built one entry at a time. A step is listed before those that ran inside it. */
export class Timeline {
  readonly session: Session;
  readonly entries: ShownEntry[] = [];
  readonly steps: TimelineStep[] = [];
  #visit?: TimelineStep;
  /** Steps that ran inside one which has not finished, with their keys. */
  #nested: { key: string; step: TimelineStep }[] = [];
  readonly #intents = new Map<string, number>();
  readonly #children = new Map<string, TimelineStep>();

  constructor(id: string) {
    this.session = new Session(id);
  }

  add(entry: ShownEntry): void {
    const { events } = entry;
    // A call is committed after what it caused, but it is read first, and belongs to the state that it left.
    const call = events.findIndex((event) => event.type === 'call.finished' && !this.session.park);
    if (call >= 0) this.#read(entry, call);
    for (const [index, { type }] of events.entries()) {
      const isCallsChange = call >= 0 && (type === 'variables.set' || type === 'file.changed');
      if (index !== call && !isCallsChange) this.#read(entry, index);
    }
    this.entries.push(entry);
    apply(this.session, entry);
  }

  /** The session is still as it was before `entry`. */
  #read(entry: ShownEntry, index: number): void {
    const { session } = this;
    const { seq, at } = entry;
    const event = entry.events[index] as SessionEvent;
    const state = this.#visit?.state ?? '';
    const step: TimelineStep = {
      id: `${seq}.${index}`,
      seq,
      firstSeq: seq,
      at,
      state,
      event,
      clipped: entry.clipped ? [seq] : [],
    };

    switch (event.type) {
      case 'turn.opened':
      case 'state.entered':
        this.#visit = Object.assign(step, { state: event.state, from: state || undefined });
        this.#nested = [];
        return this.#list(step);
      case 'model.replied':
        step.durationMs = event.durationMs;
        if (session.replies.kind === 'provider') this.#charge(step, usageOfCall(event.usage));
        return this.#list(step, event.key);
      case 'review.charged':
        this.#charge(step, usageOfCall(event.usage));
        return this.#list(step);
      case 'call.started':
        if (!this.#intents.has(event.key)) this.#intents.set(event.key, seq);
        return;
      case 'call.finished':
        this.#completeCall(step, event, entry);
        return this.#list(step, event.key);
      case 'hook.finished':
        step.durationMs = event.durationMs;
        return this.#list(step, event.key);
      case 'automated.finished':
        step.durationMs = event.durationMs;
        return this.#list(step, `${session.visit.seq}/${event.kind}`);
      case 'child.started':
        this.#children.set(event.child, step);
        return this.#list(step, `${event.key}/child`);
      case 'child.finished': {
        const started = this.#children.get(event.child);
        if (!started) return;
        started.result = event;
        if (session.replies.kind === 'provider') this.#charge(started, event.usage);
        return;
      }
      case 'park.opened':
        return isDebuggersPause(event.park) ? undefined : this.#list(step);
      case 'park.answered':
        step.park = session.park;
        return step.park && 'transitions' in step.park ? this.#list(step) : undefined;
      case 'variables.set':
        // Each firing sets `trigger`, which its own step shows.
        return Object.keys(event.values).some((name) => name !== 'trigger') ? this.#list(step) : undefined;
      case 'note.added':
        // The other kinds tell the model of something that has a step of its own.
        return ['error', 'after', 'sub-workflow', 'opening'].includes(event.kind) ? this.#list(step) : undefined;
      case 'sources.pinned':
        return session.pinned && session.pinned.sources !== event.sources ? this.#list(step) : undefined;
      case 'message.added':
      case 'text.spoken':
      case 'file.changed':
      case 'event.delivered':
      case 'artifact.verified':
      case 'failure.noted':
      case 'results.cleared':
      case 'history.summarised':
      case 'approval.lapsed':
      case 'session.forked':
        return this.#list(step);
      case 'session.resumed':
      case 'turn.ended':
        for (const child of this.#children.values()) child.isStopped = event.type === 'turn.ended';
        return this.#list(step);
      default:
    }
  }

  #completeCall(step: TimelineStep, event: EventOf<'call.finished'>, { events }: ShownEntry): void {
    const { batch } = this.session;
    const asked = batch?.calls.find((_, index) => callKey(batch.seq, index) === event.key);
    if (batch && !event.args && this.entries[batch.seq - 1]?.clipped) step.clipped.push(batch.seq);
    step.args = event.args ?? asked?.args ?? {};
    step.durationMs = event.durationMs;
    step.firstSeq = this.#intents.get(event.key) ?? step.seq;
    step.changes = events.filter((other) => other.type === 'variables.set' || other.type === 'file.changed');
  }

  #charge(step: TimelineStep, usage: UsageTotal): void {
    step.usage = usage;
    if (this.#visit) this.#visit.usage = addUsage(this.#visit.usage ?? NO_USAGE, usage);
  }

  #list(step: TimelineStep, key?: string): void {
    const inside = key === undefined ? [] : this.#nested.filter((other) => other.key.startsWith(`${key}/`));
    let addedMs = step.durationMs ?? 0;
    for (const { step: child } of inside) {
      child.parent = step;
      step.firstSeq = Math.min(step.firstSeq, child.firstSeq);
      addedMs -= child.durationMs ?? 0;
    }
    // A step that paused half way reports only the time since, which may be less than that of its parts.
    if (this.#visit && step.durationMs !== undefined) {
      this.#visit.durationMs = (this.#visit.durationMs ?? 0) + Math.max(0, addedMs);
    }
    if (inside[0]) {
      this.steps.splice(this.steps.lastIndexOf(inside[0].step), 0, step);
      this.#nested = this.#nested.filter((other) => other.step.parent !== step);
    } else this.steps.push(step);
    if (key?.includes('/')) this.#nested.push({ key, step });
  }
}

function isDebuggersPause({ kind }: Park): boolean {
  return kind === 'breakpoint' || kind === 'person';
}

/** A refusal, a failed call, a hook that objected, or a failure: what an author looks for first. */
export function isProblem({ event, result }: TimelineStep): boolean {
  switch (event.type) {
    case 'call.finished':
      return event.status !== 'ok';
    case 'hook.finished':
      return event.verdict !== 'ok';
    case 'automated.finished':
      return event.error !== undefined;
    case 'model.replied':
      return event.truncated === true;
    case 'state.entered':
      return event.via === 'on_error';
    case 'turn.ended':
      if (event.code === 'turn-cancelled' || event.code === 'imported') return false;
      return event.status !== 'completed' || event.code !== undefined;
    case 'child.started':
      return result?.status === 'error';
    default:
      return event.type === 'failure.noted';
  }
}

/** What the step says to a person, or hears from one. */
export function speechOf({ event }: TimelineStep): { role: 'user' | 'assistant'; text: string } | undefined {
  if (event.type === 'message.added') return event;
  if (event.type === 'text.spoken') return { role: 'assistant', text: event.text };
  const isSpoken = event.type === 'model.replied' && event.key === undefined && event.message.text.trim() !== '';
  return isSpoken ? event.message : undefined;
}
