import { isObject, type Json, jsonAsText, type JsonObject, jsonOrNothing } from '#core/domain/basics/json.ts';
import { type RawCall, type ReplyDraft, StreamFailure } from '../reply-draft.ts';

/** Any field may be null or missing. llama.cpp has sent `arguments` as an object, and pieces with no `function`. */
interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: Json } | null;
  extra_content?: { google?: { thought_signature?: string | null } | null } | null;
}

interface ChatDelta {
  content?: Json;
  refusal?: Json;
  tool_calls?: CallDelta[] | null;
  reasoning_content?: Json;
  reasoning?: Json;
  reasoning_details?: Json;
}

/** An event of a stream, or a whole answer. */
export interface ChatChunk {
  model?: Json;
  system_fingerprint?: Json;
  error?: Json;
  choices?: { delta?: ChatDelta | null; message?: ChatDelta | null; finish_reason?: Json; error?: Json }[] | null;
  usage?: JsonObject | null;
}

interface OpenCall extends RawCall {
  index?: number | null;
  /** Begun by a bare repeat of the previous call's name, which may be only an echo. */
  echo?: boolean;
}

/** Puts a Chat Completions reply together, however its server numbers, names and splits the calls. */
export class ChatChunks {
  readonly #draft: ReplyDraft;
  readonly #calls: OpenCall[] = [];
  /** Where the server put its reasoning, when that was not `reasoning_content`. */
  #reasoningField?: 'reasoning' | 'content';
  /** OpenRouter's signed and encrypted reasoning. */
  readonly #reasoningDetails: JsonObject[] = [];
  #finishReason?: string;
  #refused = false;
  #usage?: JsonObject;

  constructor(draft: ReplyDraft) {
    this.#draft = draft;
  }

  add({ model, system_fingerprint, error, choices, usage }: ChatChunk): void {
    const choice = choices?.[0];
    const failure = error ?? choice?.error;
    if (failure) throw new StreamFailure('The stream failed.', { cause: { error: failure } });
    this.#draft.modelId ||= textIn(model);
    this.#draft.isFromOllama ||= system_fingerprint === 'fp_ollama';
    this.#usage = usage ?? this.#usage;
    this.#finishReason = textIn(choice?.finish_reason) || this.#finishReason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;

    this.#addReasoning(delta);
    this.#draft.addText(textIn(delta.content) + textIn(delta.refusal));
    this.#refused ||= textIn(delta.refusal) !== '';
    for (const piece of delta.tool_calls ?? []) this.#addToCall(piece, !choice?.delta);
  }

  addWhole(answer: ChatChunk): void {
    this.add(answer);
    if (!answer.choices?.[0]?.message) throw new Error('it holds no message');
    this.#finishReason ??= 'stop';
    this.end();
  }

  /** Leaves the draft unfinished when the server never said that the reply was complete. */
  end(): void {
    if (!this.#finishReason) return;
    const draft = this.#draft;
    for (const { index: _index, echo, ...call } of this.#calls) {
      if (call.input || (call.name && !echo)) draft.calls.push(call);
    }
    const compatible = {
      ...(this.#reasoningField && { reasoningField: this.#reasoningField }),
      ...(this.#reasoningDetails.length > 0 && { reasoningDetails: this.#reasoningDetails }),
    };
    if (Object.keys(compatible).length > 0) draft.providerData = { compatible };
    const { prompt_tokens: input, completion_tokens: output } = this.#usage ?? {};
    const counts = { input: Number(input) || undefined, output: Number(output) || undefined, raw: this.#usage };
    draft.finish = { reason: this.#finishReason, withheld: this.#refused, counts };
  }

  #addReasoning({ content, reasoning, reasoning_content, reasoning_details }: ChatDelta): void {
    // Mistral's is among the parts of the content.
    const inContent = objectsIn(content).map(({ thinking }) => textIn(thinking));
    const thought = textIn(reasoning_content) || textIn(reasoning) || inContent.join('');
    if (thought) this.#draft.addThought('', thought);
    if (thought && !reasoning_content) this.#reasoningField = reasoning ? 'reasoning' : 'content';

    for (const detail of objectsIn(reasoning_details)) {
      const last = this.#reasoningDetails.at(-1);
      if (last?.type === 'reasoning.text' && detail.type === last.type && detail.index === last.index) {
        last.text = textIn(last.text) + textIn(detail.text);
        if (detail.signature) last.signature = detail.signature;
      } else {
        this.#reasoningDetails.push({ ...detail });
      }
    }
  }

  #addToCall({ index, id, function: called, extra_content }: CallDelta, isWhole: boolean): void {
    const [name, piece] = [textIn(called?.name), jsonAsText(called?.arguments ?? '')];
    const call = isWhole ? this.#open(index) : this.#callFor(index, textIn(id), name, piece);
    call.id ||= textIn(id);
    call.name ||= name;
    call.input += piece;
    this.#draft.count(piece);
    const thoughtSignature = extra_content?.google?.thought_signature;
    if (thoughtSignature) call.providerData = { google: { thoughtSignature } };
  }

  #callFor(index: CallDelta['index'], id: string, name: string, piece: string): OpenCall {
    const atIndex = (call: OpenCall): boolean => index == null || call.index === index;
    const current =
      this.#calls.findLast((call) => atIndex(call) && !!id && call.id === id) ?? this.#calls.findLast(atIndex);
    if (!current) return this.#open(index);
    if (!name || !current.name) return current;

    // Some servers repeat the name, and even invent an id, for every piece of one call.
    const opensArgs = !piece || piece.trimStart().startsWith('{');
    if (name !== current.name || (opensArgs && !!id && id !== current.id)) return this.#open(index);
    return opensArgs && isWholeObject(current.input) ? this.#open(index, true) : current;
  }

  #open(index: CallDelta['index'], echo = false): OpenCall {
    this.#draft.countCall();
    return this.#calls[this.#calls.push({ index, id: '', name: '', input: '', echo }) - 1]!;
  }
}

function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** A field's text, given as such or as a list of parts. */
function textIn(value: Json | undefined): string {
  if (typeof value === 'string') return value;
  return objectsIn(value).reduce((text, part) => (part.type === 'text' ? text + textIn(part.text) : text), '');
}

function isWholeObject(text: string): boolean {
  return text.trimEnd().endsWith('}') && isObject(jsonOrNothing(text));
}
