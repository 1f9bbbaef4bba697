import { isObject, type JsonObject } from '#core/domain/basics/json.ts';
import type { RawCall } from '../reply-draft.ts';

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function: { name?: string | null; arguments?: string | null };
  extra_content?: { google?: { thought_signature?: string | null } | null } | null;
}

/** The `delta` of a chunk, or the `message` of a whole answer. The SDK has checked its calls by then. */
export interface ChatDelta {
  tool_calls?: CallDelta[] | null;
  reasoning_content?: unknown;
  reasoning?: unknown;
  reasoning_details?: unknown;
}

interface OpenCall extends RawCall {
  index?: number | null;
  /** Begun by a bare repeat of the previous call's name, which may be only an echo. */
  echo?: boolean;
}

/**
 * What the SDK loses of a Chat Completions reply. It drops pieces of arguments when parallel calls share an index,
 * so that a call would run without them, and it knows only one of the fields that reasoning comes in.
 */
export class ChatChunks {
  /** Where the server put its reasoning, when that was not `reasoning_content`. */
  reasoningField?: 'reasoning';
  /** OpenRouter's signed and encrypted reasoning. */
  readonly reasoningDetails: JsonObject[] = [];
  readonly #calls: OpenCall[] = [];

  get calls(): RawCall[] {
    return this.#calls
      .filter(({ echo, input }) => !echo || input)
      .map(({ index: _index, echo: _echo, ...call }) => call);
  }

  addCalls({ tool_calls }: ChatDelta): void {
    for (const delta of tool_calls ?? []) {
      const call = this.#callFor(delta);
      call.id ||= delta.id ?? '';
      call.name ||= delta.function.name ?? '';
      call.input += delta.function.arguments ?? '';
      const thoughtSignature = delta.extra_content?.google?.thought_signature;
      if (thoughtSignature) call.providerData = { google: { thoughtSignature } };
    }
  }

  addReasoning({ reasoning, reasoning_content, reasoning_details }: ChatDelta): void {
    if (reasoning && !reasoning_content) this.reasoningField = 'reasoning';
    for (const detail of Array.isArray(reasoning_details) ? reasoning_details.filter(isObject) : []) {
      const last = this.reasoningDetails.at(-1);
      if (last?.type === 'reasoning.text' && detail.type === last.type && detail.index === last.index) {
        last.text = [last.text, detail.text].filter((text) => typeof text === 'string').join('');
        if (detail.signature) last.signature = detail.signature;
      } else {
        this.reasoningDetails.push({ ...detail });
      }
    }
  }

  #callFor({ index, id, function: { name, arguments: piece } }: CallDelta): OpenCall {
    const atIndex = (call: OpenCall): boolean => index == null || call.index === index;
    const current =
      this.#calls.findLast((call) => atIndex(call) && !!id && call.id === id) ?? this.#calls.findLast(atIndex);
    const open = (echo = false): OpenCall =>
      this.#calls[this.#calls.push({ index, id: '', name: '', input: '', echo }) - 1]!;
    if (!current) return open();
    if (!name || !current.name) return current;

    // Some servers repeat the name, and even invent an id, for every piece of one call.
    const opensArgs = !piece || piece.trimStart().startsWith('{');
    if (name !== current.name || (opensArgs && !!id && id !== current.id)) return open();
    return opensArgs && isWholeObject(current.input) ? open(true) : current;
  }
}

function isWholeObject(text: string): boolean {
  try {
    return text.trimEnd().endsWith('}') && isObject(JSON.parse(text));
  } catch {
    return false;
  }
}
