import type { Entry, SessionEvent } from './events.ts';
import { callKey, dispatchIdOf, type Session } from './session.ts';

/** An event in the archmax harness's vocabulary, which `--verbose` prints. */
export type StreamEvent = { type: string; level?: 'info' | 'warn' | 'error' } & Record<string, unknown>;

const PREVIEW_CHARS = 500;

interface Cursor {
  state: string;
  /** The agent's calls, by key: their results do not repeat what it wrote. */
  calls: Map<string, { id: string; args: unknown }>;
}

/** Gives a function that turns journal entries into that stream. Pass it each entry once, in order, once applied. */
export function eventStream(): (session: Session, entry: Entry) => StreamEvent[] {
  const cursors = new Map<string, Cursor>();
  return (session, entry) => {
    const cursor = cursors.get(session.id) ?? { state: stateBefore(session, entry), calls: new Map() };
    cursors.set(session.id, cursor);
    // A call's result is committed after what it caused, but happened in the state that it was made in.
    const events = entry.events.toSorted(
      (a, b) => Number(b.type === 'call.finished') - Number(a.type === 'call.finished'),
    );
    return events.flatMap((event) => translate(event, cursor, session, entry));
  };
}

function stateBefore({ state, trail }: Session, { events }: Entry): string {
  return events.some(({ type }) => type === 'state.entered') ? (trail.at(-2)?.to ?? state) : state;
}

function translate(event: SessionEvent, cursor: Cursor, session: Session, entry: Entry): StreamEvent[] {
  const { state } = cursor;
  switch (event.type) {
    case 'turn.opened':
      cursor.state = event.state;
      return [
        ...(event.state === session.entryState ? [{ type: 'workflow-reset', entry: event.state }] : []),
        { type: 'advance', from: '__start__', to: event.state },
        { type: 'state-enter', state: event.state },
      ];
    case 'state.entered': {
      const { state: to, via, reason } = event;
      cursor.state = to;
      return [
        ...(via === 'human' ? [{ type: 'decided', state, to }] : []),
        via === 'on_error'
          ? { type: 'state-error-routed', level: 'warn', state, to, reason }
          : { type: 'advance', from: state, to, reason },
        { type: 'state-leave', state, next: to },
        { type: 'state-enter', state: to },
      ];
    }
    case 'event.delivered':
      return [{ type: 'delivered', state, to: state, trigger: event.trigger }];
    case 'variables.set': {
      const { title } = event.values;
      const set = { type: 'variables-set', names: Object.keys(event.values), locked: event.locked.length > 0 };
      return title === undefined ? [set] : [set, { type: 'title-set', title }];
    }
    case 'message.added':
      if (session.park)
        return [
          { type: 'park-message', state, direction: event.role === 'user' ? 'inbound' : 'outbound', text: event.text },
        ];
      return event.role === 'assistant'
        ? [{ type: 'agent-text', state, text: event.text, messageId: `${entry.seq}` }]
        : [];
    case 'model.replied': {
      const { purpose, message, model, usage } = event;
      const { text, toolCalls = [] } = message;
      if (purpose === 'agent')
        cursor.calls = new Map(toolCalls.map((call, index) => [callKey(entry.seq, index), call]));
      return [
        ...(text && purpose === 'agent' ? [{ type: 'agent-text', state, text, messageId: `${entry.seq}` }] : []),
        ...(text && purpose === 'parked' ? [{ type: 'park-message', state, direction: 'outbound', text }] : []),
        { type: 'model-usage', state, model, ...usage },
      ];
    }
    case 'call.finished': {
      const { key, caller, tool, status, text, durationMs, refusal } = event;
      const written = cursor.calls.get(key);
      const origin = {
        agent: undefined,
        hook: 'lifecycle',
        rubric: 'lifecycle',
        script: 'script',
        code: 'script',
        grader: 'script',
      }[caller];
      const call = { state, tool, callId: written?.id ?? key, origin };
      const args = event.args ?? written?.args;
      if (refusal) return [{ type: 'tool-blocked', level: 'warn', ...call, reason: refusal.reason, args }];
      return [
        { type: 'tool-called', ...call, args },
        {
          type: 'tool-result',
          ...call,
          status,
          durationMs,
          output: text.slice(0, PREVIEW_CHARS),
          truncated: text.length > PREVIEW_CHARS,
        },
      ];
    }
    case 'hook.finished': {
      const { phase, label, verdict, reason, durationMs, index } = event;
      const hook = { state: event.state, phase, label };
      const rubric = label.startsWith('rubric#') && {
        state: event.state,
        name: label,
        dispatchId: `${event.state}--${phase}--${index}`,
      };
      return [
        { type: 'hook-start', ...hook },
        ...(rubric
          ? [
              { type: 'rubric-start', ...rubric },
              { type: 'rubric-result', ...rubric, status: verdict === 'error' ? 'error' : 'ok', durationMs },
            ]
          : []),
        ...(event.console ?? []).map((line) => ({ type: 'hook-output', state: event.state, line })),
        { type: 'hook-verdict', ...hook, verdict, reason },
        verdict === 'ok' ? { type: 'hook-passed', ...hook } : { type: 'hook-rejected', level: 'warn', ...hook, reason },
      ];
    }
    case 'automated.finished': {
      const { kind, error, durationMs } = event;
      return [
        { type: `${kind}-start`, state, script: event.script },
        ...(event.console ?? []).map((line) => ({ type: 'code-output', state, line })),
        { type: `${kind}-result`, state, status: error === undefined ? 'ok' : 'error', durationMs, reason: error },
      ];
    }
    case 'park.opened': {
      const { park } = event;
      const awaiting = 'transitions' in park ? 'decision' : 'input';
      return [
        {
          type: 'parked',
          state: park.state,
          awaiting,
          ...(park.kind === 'input' && { reason: park.reason, resumeAt: park.resumeAt }),
        },
      ];
    }
    case 'turn.ended':
      return event.raised ? [{ type: 'raised', level: 'warn', state, code: event.code, reason: event.reason }] : [];
    case 'child.started':
    case 'child.parked':
    case 'child.finished': {
      const { workflow, toolCallId, startedAt = entry.at } = session.children.get(event.child) ?? {};
      const dispatchId = dispatchIdOf(event.child);
      const child = { state, workflow, dispatchId, toolCallId };
      if (event.type === 'child.started')
        return [{ type: 'sub-workflow-start', ...child, depth: dispatchId.split('~').length }];
      const result =
        event.type === 'child.parked' ? { status: 'parked' } : { status: event.status, reason: event.reason };
      return [{ type: 'sub-workflow-result', ...child, ...result, durationMs: entry.at - startedAt }];
    }
    default:
      return [];
  }
}
