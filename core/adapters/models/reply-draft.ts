import type {
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import { orNothing } from '#core/domain/basics/errors.ts';
import { isObject, type JsonObject, MAX_JSON_DEPTH, nestsTooDeep, parseJson } from '#core/domain/basics/json.ts';
import type {
  AssistantMessage,
  ModelRequest,
  ProviderData,
  ReplyOptions,
  Thought,
  ToolCall,
} from '#core/domain/session/model.ts';
import { portableName } from './tool-forms.ts';
import type { Counts } from './usage.ts';

/** Several times what any model writes in one reply. */
const MOST_CHARS = 2_000_000;
const MOST_CALLS = 1000;

/** What every provider accepts back, and what is safe in a file name. */
const PORTABLE_ID = /^[\w-]{1,40}$/;

/** A call as it arrived, with its arguments still text. */
export interface RawCall {
  id: string;
  name: string;
  input: string;
  providerData?: ProviderData;
}

export interface Finish {
  /** In the provider's own word. */
  reason: string;
  /** It was refused, whatever that word is. */
  withheld: boolean;
  counts: Counts;
}

/** A failure that a provider reports inside a stream, as the SDK passes it on. */
export class StreamFailure extends Error {}

/** A reply has passed the limit that the message gives. */
export class EndlessReply extends Error {}

/** A reply as its parts arrive. */
export class ReplyDraft {
  text = '';
  calls: RawCall[] = [];
  providerData?: ProviderData;
  modelId?: string;
  isFromOllama = false;
  /** Absent until the provider has said that the reply is complete, and why. */
  finish?: Finish;
  /** Whether any text, reasoning or call has arrived. */
  begun = false;
  #chars = 0;
  #callsBegun = 0;
  readonly #reasoning: Thought[] = [];
  readonly #openThoughts = new Map<string, Thought>();
  readonly #onDelta: ReplyOptions['onDelta'];

  constructor(onDelta: ReplyOptions['onDelta']) {
    this.#onDelta = onDelta;
  }

  add(part: LanguageModelV4StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        return this.addText('delta' in part ? part.delta : '', part.providerMetadata);
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.addThought(part.id, 'delta' in part ? part.delta : '', part.providerMetadata);
        if (part.type === 'reasoning-end') this.#openThoughts.delete(part.id);
        return;
      case 'tool-input-start':
        return this.countCall();
      case 'tool-input-delta':
        return this.count(part.delta);
      case 'tool-call':
        this.calls.push({
          id: part.toolCallId,
          name: part.toolName,
          input: part.input,
          ...merged({}, part.providerMetadata),
        });
        return;
      case 'response-metadata':
        this.modelId = part.modelId || this.modelId;
        return;
      case 'finish':
        return this.#end(part);
      case 'error':
        throw new StreamFailure('The stream failed.', { cause: part.error });
      default:
    }
  }

  addWhole(result: LanguageModelV4GenerateResult): void {
    for (const [index, part] of result.content.entries()) {
      if (part.type === 'text') this.addText(part.text, part.providerMetadata);
      if (part.type === 'reasoning') this.addThought(String(index), part.text, part.providerMetadata);
      if (part.type === 'tool-call') this.add(part);
    }
    this.modelId = result.response?.modelId;
    this.#end(result);
  }

  #end({ finishReason: { unified, raw }, usage }: Pick<LanguageModelV4GenerateResult, 'finishReason' | 'usage'>): void {
    if (unified === 'interrupted') return;
    // The provider's own word comes first: the SDK takes some failures for a success when the reply has a call.
    const reason = raw ?? unified;
    this.finish = {
      reason,
      withheld: unified === 'content-filter',
      counts: { input: usage.inputTokens.total, output: usage.outputTokens.total, raw: usage.raw },
    };
  }

  /** The message that answers a request. */
  toMessage({ messages: history, tools }: ModelRequest, provider: string, truncated: boolean): AssistantMessage {
    const toolCalls: ToolCall[] = [];
    for (const { id, name: seenAs, input, ...call } of this.calls) {
      const isTaken = (calls?: ToolCall[]): boolean => calls?.some((other) => other.id === id) ?? false;
      const usable =
        PORTABLE_ID.test(id) &&
        !isTaken(toolCalls) &&
        !history.some((message) => message.role === 'tool' && message.callId === id);
      const cutOff = truncated && toolCalls.length === this.calls.length - 1;
      const name = tools.find((tool) => portableName(tool.name) === seenAs)?.name ?? seenAs;
      toolCalls.push({ id: usable ? id : freshId(), name, ...call, ...parseArgs(input, cutOff) });
    }
    return {
      role: 'assistant',
      text: this.text,
      ...(toolCalls.length > 0 && { toolCalls }),
      ...(this.#reasoning.length > 0 && { reasoning: this.#reasoning }),
      ...(this.providerData && { providerData: this.providerData }),
      provider,
    };
  }

  addText(text: string, metadata?: SharedV4ProviderMetadata): void {
    this.text += text;
    merged(this, metadata);
    this.#announce('text', text);
  }

  addThought(id: string, text: string, metadata?: SharedV4ProviderMetadata): void {
    let thought = this.#openThoughts.get(id);
    if (!thought) {
      const after = { chars: this.text.length, calls: this.calls.length };
      thought = { text: '', ...(after.chars + after.calls > 0 && { after }) };
      this.#openThoughts.set(id, thought);
      this.#reasoning.push(thought);
    }
    thought.text += text;
    merged(thought, metadata);
    this.#announce('reasoning', text);
  }

  /** Takes note of a piece that has arrived. Throws when there seems to be no end to them. */
  count(piece: string): void {
    this.begun = true;
    if ((this.#chars += piece.length) > MOST_CHARS) throw new EndlessReply(`${MOST_CHARS / 1e6} million characters`);
  }

  countCall(): void {
    this.begun = true;
    if (++this.#callsBegun > MOST_CALLS) throw new EndlessReply(`${MOST_CALLS} tool calls`);
  }

  #announce(channel: 'text' | 'reasoning', text: string): void {
    if (text === '') return;
    this.count(text);
    this.#onDelta?.(channel, text);
  }
}

/** Adds what a provider said about a part to what it has said before. */
function merged<T extends { providerData?: ProviderData }>(part: T, metadata?: SharedV4ProviderMetadata): T {
  for (const [provider, data] of Object.entries(metadata ?? {})) {
    part.providerData ??= {};
    part.providerData[provider] = { ...part.providerData[provider], ...(data as JsonObject) };
  }
  return part;
}

function parseArgs(input: string, cutOff: boolean): Pick<ToolCall, 'args' | 'malformedArgs'> {
  if (input.trim() === '') return cutOff ? { args: {}, malformedArgs: '(cut off at the output limit)' } : { args: {} };
  const args = orNothing(() => parseJson(input) ?? {});
  if (nestsTooDeep(args)) return { args: {}, malformedArgs: `(nested more than ${MAX_JSON_DEPTH} levels deep)` };
  if (isObject(args)) return { args };
  return { args: {}, malformedArgs: input };
}

/** Nine letters and digits, the one form that the strictest servers take. */
function freshId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(9)), (byte) => (byte % 36).toString(36)).join('');
}
