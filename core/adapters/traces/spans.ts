import { randomBytes } from 'node:crypto';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';

export type Attributes = Record<string, string | number | boolean | undefined>;

export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  /** It asks another service. */
  isClient?: boolean;
  /** Epoch milliseconds. */
  start: number;
  end: number;
  attributes: Attributes;
  /** The kind of failure, never its text. */
  error?: string;
}

type SpanDraft = Pick<Span, 'name' | 'isClient' | 'attributes' | 'error'> & { durationMs: number };

/** A session from an input until it next parks or ends, and its stay in the state that it is in. */
interface Stretch {
  whole: Span;
  visit?: Span;
  state: string;
}

/** Turns journal entries into spans, by OpenTelemetry's conventions for generative AI. Each stretch of a root is a trace. */
export class SpanMaker {
  readonly #stretches = new Map<string, Stretch>();
  readonly #showsText: boolean;

  constructor(showsText: boolean) {
    this.#showsText = showsText;
  }

  /** The spans that end with `entry`, which has just been applied to `session`. */
  *spansOf(session: Session, { at, events }: Entry): Generator<Span> {
    const { id, workflow } = session;
    const about = { 'gen_ai.conversation.id': rootOf(id), 'signalbox.session.id': id };
    const begin = (parent: Span | undefined, name: string, attributes: Attributes): Span => ({
      traceId: parent?.traceId ?? randomBytes(16).toString('hex'),
      spanId: randomBytes(8).toString('hex'),
      parentSpanId: parent?.spanId,
      name,
      start: at,
      end: at,
      attributes: { ...about, ...attributes },
    });
    const caller = this.#stretches.get(session.parent ?? '');
    const moves = events.filter((event) => event.type === 'state.entered' || event.type === 'turn.opened');
    const stretch = this.#stretches.get(id) ?? {
      state: moves.length > 0 ? '' : session.state,
      whole: begin(caller?.visit ?? caller?.whole, `invoke_agent ${workflow}`, {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': workflow,
        'gen_ai.agent.version': session.pinned?.specHash,
        'signalbox.origin': session.origin,
        'signalbox.replies': session.replies.kind,
      }),
    };
    this.#stretches.set(id, stretch);
    const visit = (): Span =>
      (stretch.visit ??= begin(stretch.whole, `state ${stretch.state}`, { 'signalbox.state': stretch.state }));
    if (stretch.state) visit();

    for (const event of events) {
      if (event.type === 'state.entered' || event.type === 'turn.opened') {
        const error = 'via' in event && event.via === 'on_error' ? 'on_error' : undefined;
        if (stretch.visit) yield { ...stretch.visit, end: at, error };
        Object.assign(stretch, { state: event.state, visit: undefined });
        visit();
      }
      const step = this.#stepOf(session, event);
      if (!step) continue;
      const { durationMs, name, attributes, ...rest } = step;
      yield { ...begin(stretch.visit ?? stretch.whole, name, attributes), ...rest, start: at - durationMs };
    }

    const { status, ending } = session;
    if (status === 'running') return;
    this.#stretches.delete(id);
    const error =
      status === 'failed' || status === 'rejected' ? (ending?.raised ? 'raised' : (ending?.code ?? status)) : undefined;
    if (stretch.visit) yield { ...stretch.visit, end: at, error };
    yield { ...stretch.whole, end: at, error, attributes: { ...stretch.whole.attributes, 'signalbox.status': status } };
  }

  #stepOf(session: Session, event: SessionEvent): SpanDraft | undefined {
    const text = (value: unknown): string | undefined => (this.#showsText ? JSON.stringify(value) : undefined);
    switch (event.type) {
      case 'model.replied': {
        if (session.replies.kind !== 'provider') return undefined;
        const { model, usage, purpose, message, truncated, durationMs } = event;
        const calls = (message.toolCalls ?? []).map(({ id, name, args }) => ({
          type: 'tool_call',
          id,
          name,
          arguments: args,
        }));
        const parts = [...(message.text ? [{ type: 'text', content: message.text }] : []), ...calls];
        const reason = truncated ? 'length' : calls.length > 0 ? 'tool_call' : 'stop';
        const attributes = {
          'gen_ai.operation.name': 'chat',
          'gen_ai.provider.name': event.vendor,
          'gen_ai.request.model': session.replies.model ?? model,
          'gen_ai.response.model': model,
          'gen_ai.usage.input_tokens': usage.inputTokens,
          'gen_ai.usage.output_tokens': usage.outputTokens,
          'gen_ai.usage.cache_read.input_tokens': usage.cacheReadTokens,
          'gen_ai.usage.cache_creation.input_tokens': usage.cacheCreationTokens,
          'gen_ai.input.messages': purpose === 'agent' ? text(newInputOf(session)) : undefined,
          'gen_ai.output.messages': text([{ role: 'assistant', parts, finish_reason: reason }]),
          'signalbox.purpose': purpose,
          'signalbox.cost_usd': usage.costUsd,
        };
        return { name: `chat ${attributes['gen_ai.request.model']}`, isClient: true, durationMs, attributes };
      }
      case 'call.finished': {
        const { tool, status, refusal, caller, args, durationMs } = event;
        const attributes = {
          'gen_ai.operation.name': 'execute_tool',
          'gen_ai.tool.name': tool,
          'gen_ai.tool.call.arguments': text(args),
          'gen_ai.tool.call.result': this.#showsText ? event.text : undefined,
          'signalbox.caller': caller,
          'signalbox.refusal.rule': refusal?.rule,
        };
        return { name: `execute_tool ${tool}`, durationMs, attributes, error: status === 'ok' ? undefined : status };
      }
      case 'hook.finished': {
        const { label, phase, verdict, durationMs } = event;
        const attributes = { 'signalbox.hook.phase': phase, 'signalbox.hook.verdict': verdict };
        return { name: `hook ${label}`, durationMs, attributes, error: verdict === 'error' ? verdict : undefined };
      }
      default:
        return undefined;
    }
  }
}

/** What the agent was sent since its previous reply. All of the history in each span would grow with its square. */
function newInputOf({ messages }: Session): object[] {
  const reply = messages.findLastIndex(({ role }) => role === 'assistant');
  const previous = messages.findLastIndex(({ role }, index) => role === 'assistant' && index < reply);
  return messages.slice(previous + 1, reply).map(({ role, text }) => ({
    role,
    parts: [role === 'tool' ? { type: 'tool_call_response', response: text } : { type: 'text', content: text }],
  }));
}
