import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Entry, EventOf, Purpose, SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import type { ToolCall } from '#core/domain/session/model.ts';
import type { Player } from '#core/domain/session/recording.ts';
import { dispatchIdOf, Session } from '#core/domain/session/session.ts';

export interface TracedCall extends ToolCall {
  /** Absent while the call is pending. */
  finished?: EventOf<'call.finished'>;
}

/** Where something happened: in which session of the tree, in which state, and at which entry of its journal. */
export interface Place extends Player {
  state: string;
  seq: number;
}

export type TracedReply = Place & {
  kind: 'reply';
  as: Exclude<Purpose, 'summary'>;
  text: string;
  calls: TracedCall[];
  /** No model answered about the park, and the runtime gave its fixed notice. */
  isNotice?: boolean;
};

export type TraceStep =
  | TracedReply
  /** `state` is the one entered. A turn that opens has no `from`, nor has a reset, which takes no edge. */
  | (Place & { kind: 'move'; from?: string })
  /** `origin` is the reply that made the call. A script's call has none. */
  | (Place & {
      kind: 'call';
      finished: EventOf<'call.finished'>;
      args: JsonObject;
      origin?: { reply: TracedReply; index: number };
    });

export interface Trace {
  session: Session;
  /** A child's steps come where it was started, so that a cause is always ahead of its effects. */
  steps: TraceStep[];
  /** Each run of a hook, in any session of the tree. */
  hooks: (Place & Pick<EventOf<'hook.finished'>, 'phase' | 'label'>)[];
  /** The mount files that any session of the tree set out to change. */
  mountFilesChanged: Set<string>;
  /** The model that gave the first reply. */
  model?: string;
}

/** A turn that ends with one of these broke down. That says nothing about the workflow, so no assertion may read it. */
const BREAKDOWNS = ['turn-error', 'turn-cancelled', 'spending-cap', 'replay-diverged'];

export function brokeDown(ending: Session['ending']): boolean {
  return !ending?.raised && BREAKDOWNS.includes(ending?.code ?? '');
}

/** What a session and its descendants did, as recordings and assertions see it. `read` gives a session's journal. */
export function traceOf(id: string, read: (id: string) => Entry[]): Trace {
  const tree: Tree = { steps: [], hooks: [], mountFilesChanged: new Set() };
  return { session: follow(id, read, tree), ...tree };
}

type Tree = Omit<Trace, 'session'>;

function follow(id: string, read: (id: string) => Entry[], tree: Tree): Session {
  const { steps } = tree;
  const session = new Session(id);
  const origins = new Map<string, { reply: TracedReply; index: number }>();
  /** A park that a fork or a new version opens again was spoken about the first time. A replay opens it once. */
  let isRepeatedHandoff = false;

  function see(event: SessionEvent, { seq, events }: Entry): void {
    const place: Place = { child: dispatchIdOf(id), workflow: session.workflow, state: session.state, seq };
    const addReply = (reply: TracedReply): void => {
      if (reply.as !== 'parked' || !isRepeatedHandoff) steps.push(reply);
    };
    switch (event.type) {
      case 'turn.ended':
        isRepeatedHandoff ||= session.park?.kind === 'decision' && !session.owesReply;
        return;
      case 'turn.opened': {
        if (!brokeDown(session.ending)) return void steps.push({ ...place, kind: 'move', state: event.state });
        // A replay never breaks down, so there this is still the turn before, less the calls that it never finished.
        const cutShort = origins.get(`${session.batch?.seq}.0`)?.reply;
        if (!cutShort) return;
        cutShort.calls = cutShort.calls.filter(({ finished }) => finished);
        if (cutShort.calls.length === 0) steps.splice(steps.indexOf(cutShort), 1);
        return;
      }
      case 'state.entered': {
        const from = event.via === 'reset' ? undefined : session.state;
        return void steps.push({ ...place, kind: 'move', state: event.state, from });
      }
      case 'model.replied': {
        const { purpose, key = seq, message } = event;
        // A reply that was cut off at the output limit is asked for again, and only the second counts.
        if (purpose === 'summary' || (purpose === 'agent' && event.truncated && !message.toolCalls?.length)) return;
        const calls = (message.toolCalls ?? []).map((call): TracedCall => ({ ...call }));
        const reply: TracedReply = { ...place, kind: 'reply', as: purpose, text: message.text, calls };
        for (const index of calls.keys()) origins.set(`${key}.${index}`, { reply, index });
        return addReply(reply);
      }
      case 'message.added':
        if (event.role === 'user') isRepeatedHandoff &&= !session.park;
        else if (session.park && events.length === 1)
          addReply({ ...place, kind: 'reply', as: 'parked', text: '', calls: [], isNotice: true });
        return;
      case 'session.forked':
      case 'park.withdrawn':
        isRepeatedHandoff = session.park !== undefined && !session.owesReply && !('key' in session.park);
        return;
      case 'park.answered': {
        isRepeatedHandoff = false;
        // A call that a person changed at a breakpoint stands in for the one that was written.
        const { park } = session;
        const origin = park?.kind === 'breakpoint' && !park.delegation && origins.get(park.key.replace(/@\w+$/, ''));
        const { call } = event.answer;
        if (origin && call) origin.reply.calls[origin.index] = { id: '', name: call.tool, args: call.args };
        return;
      }
      case 'call.finished': {
        const origin = origins.get(event.key);
        const call = origin?.reply.calls[origin.index];
        if (call) call.finished = event;
        return void steps.push({
          ...place,
          kind: 'call',
          finished: event,
          args: event.args ?? call?.args ?? {},
          origin,
        });
      }
      case 'hook.finished':
        return void tree.hooks.push({ ...place, state: event.state, phase: event.phase, label: event.label });
      case 'child.started':
        if (!event.mocked) follow(event.child, read, tree);
        return;
      default:
    }
  }

  for (const entry of read(id)) {
    for (const event of entry.events) {
      see(event, entry);
      if (event.type === 'model.replied') tree.model ??= event.model;
      apply(session, { ...entry, events: [event] });
    }
  }
  for (const path of session.mountFilesChanged) tree.mountFilesChanged.add(path);
  return session;
}

/** The calls that the root session's agent wrote, whatever came of them. */
export function agentCalls({ steps }: Trace): TracedCall[] {
  return steps.flatMap((step) =>
    step.kind === 'reply' && step.child === '' && (step.as === 'agent' || step.as === 'parked') ? step.calls : [],
  );
}
