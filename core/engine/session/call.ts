import type { JsonObject } from '#core/domain/basics/json.ts';
import { blockedText } from '#core/domain/kernel/calls.ts';
import type { Caller } from '#core/domain/kernel/policy.ts';
import type { EventOf, Refusal, SessionEvent } from '#core/domain/session/events.ts';
import type { CallSubject } from '#core/domain/session/parks.ts';

/** What a code or grader state has decided so far. It takes effect when the state's run ends. */
export interface Intent {
  decision?:
    | { kind: 'advance'; to: string; reason: string; evidence: string[] }
    | { kind: 'raise'; code: string; reason: string };
  messages: string[];
  /** The `message` of the deciding call. */
  spoken?: string;
}

export interface Call {
  key: string;
  caller: Caller;
  tool: string;
  args: JsonObject;
  /** The arguments as a model wrote them, when they were not a JSON object. */
  malformedArgs?: string;
  /** Present in a code or grader state. */
  intent?: Intent;
  /** The effects of an earlier run of its script that this run has passed by, and which this call may repeat. */
  passedBy?: CallSubject[];
}

export type CallResult = EventOf<'call.finished'>;

/** What a tool did. `events` are committed with its result. */
export interface Done extends Pick<
  CallResult,
  'status' | 'text' | 'refusal' | 'outside' | 'images' | 'saved' | 'blobs'
> {
  events?: SessionEvent[];
}

export function ok(text: string, ...events: SessionEvent[]): Done {
  return { status: 'ok', text, events };
}

export function failed(text: string, ...events: SessionEvent[]): Done {
  return { status: 'error', text, events };
}

/** A control tool's refusal, which the model may correct. One that a rule caused names it. */
export function rejected(tool: string, why: string | Refusal, ...events: SessionEvent[]): Done {
  if (typeof why === 'string') return failed(`${tool} rejected: ${why}`, ...events);
  return { status: 'refused', text: `${tool} rejected: ${why.reason}`, refusal: why, events };
}

export function blocked(refusal: Refusal, ...events: SessionEvent[]): Done {
  const { rule, reason, workflow, field, grant } = refusal;
  return { status: 'refused', text: blockedText(refusal), refusal: { rule, reason, workflow, field, grant }, events };
}
