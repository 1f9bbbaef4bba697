import type {
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import { isObject, type JsonObject, MAX_JSON_DEPTH, nestsTooDeep, parseJson } from '#core/domain/basics/json.ts';
import type { AssistantMessage, Message, ProviderData, ReplyOptions, ToolCall } from '#core/domain/session/model.ts';

/** What every provider accepts back, and what is safe in a file name. */
const PORTABLE_ID = /^[\w-]{1,40}$/;

/** A call as it arrived, with its arguments still text. */
export interface RawCall {
  id: string;
  name: string;
  input: string;
  providerData?: ProviderData;
}

/** A failure that a provider reports inside a stream, as the SDK passes it on. */
export class StreamFailure extends Error {}

/** A reply as its parts arrive. */
export class ReplyDraft {
  text = '';
  calls: RawCall[] = [];
  providerData?: ProviderData;
  modelId?: string;
  finish?: Pick<LanguageModelV4GenerateResult, 'finishReason' | 'usage' | 'providerMetadata'>;
  /** Whether any text, reasoning or call has arrived. */
  begun = false;
  readonly #reasoning: NonNullable<AssistantMessage['reasoning']> = [];
  readonly #openThoughts = new Map<string, { text: string; providerData?: ProviderData }>();
  readonly #onDelta: ReplyOptions['onDelta'];

  constructor(onDelta: ReplyOptions['onDelta']) {
    this.#onDelta = onDelta;
  }

  add(part: LanguageModelV4StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        return this.#addText('delta' in part ? part.delta : '', part.providerMetadata);
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.#addThought(part.id, 'delta' in part ? part.delta : '', part.providerMetadata);
        if (part.type === 'reasoning-end') this.#openThoughts.delete(part.id);
        return;
      case 'tool-input-start':
        this.begun = true;
        return;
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
        this.finish = part;
        return;
      case 'error':
        throw new StreamFailure('The stream failed.', { cause: part.error });
      default:
    }
  }

  addWhole(result: LanguageModelV4GenerateResult): void {
    for (const [index, part] of result.content.entries()) {
      if (part.type === 'text') this.#addText(part.text, part.providerMetadata);
      if (part.type === 'reasoning') this.#addThought(String(index), part.text, part.providerMetadata);
      if (part.type === 'tool-call') this.add(part);
    }
    this.modelId = result.response?.modelId;
    this.finish = result;
  }

  get truncated(): boolean {
    return this.finish?.finishReason.unified === 'length';
  }

  /** The message that follows `history`. */
  toMessage(history: readonly Message[], provider: string): AssistantMessage {
    const toolCalls: ToolCall[] = [];
    for (const { id, input, ...call } of this.calls) {
      const isTaken = (calls?: ToolCall[]): boolean => calls?.some((other) => other.id === id) ?? false;
      const usable =
        PORTABLE_ID.test(id) &&
        !isTaken(toolCalls) &&
        !history.some((message) => message.role === 'tool' && message.callId === id);
      const cutOff = this.truncated && toolCalls.length === this.calls.length - 1;
      toolCalls.push({ id: usable ? id : freshId(), ...call, ...parseArgs(input, cutOff) });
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

  #addText(text: string, metadata?: SharedV4ProviderMetadata): void {
    this.text += text;
    merged(this, metadata);
    this.#announce('text', text);
  }

  #addThought(id: string, text: string, metadata?: SharedV4ProviderMetadata): void {
    let thought = this.#openThoughts.get(id);
    if (!thought) {
      thought = { text: '' };
      this.#openThoughts.set(id, thought);
      this.#reasoning.push(thought);
    }
    thought.text += text;
    merged(thought, metadata);
    this.#announce('reasoning', text);
  }

  #announce(channel: 'text' | 'reasoning', text: string): void {
    if (text === '') return;
    this.begun = true;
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
  try {
    const args: unknown = parseJson(input) ?? {};
    if (nestsTooDeep(args)) return { args: {}, malformedArgs: `(nested more than ${MAX_JSON_DEPTH} levels deep)` };
    if (isObject(args)) return { args };
  } catch {
    // Reported below, as for JSON of another kind.
  }
  return { args: {}, malformedArgs: input };
}

/** Nine letters and digits, the one form that the strictest servers take. */
function freshId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(9)), (byte) => (byte % 36).toString(36)).join('');
}
