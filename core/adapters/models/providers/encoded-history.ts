import type { Message } from '#core/domain/session/model.ts';

/** The messages that a conversation has sent so far, as bytes. Later calls only append, so a slice stays valid. */
interface Encoded {
  messages: Message[];
  buffer: Buffer;
  length: number;
}

/**
 * Encodes each message of a conversation once, so that a call costs what is new in it and not the whole history.
 * Conversations are told apart by the identity of their messages.
 */
export class EncodedHistory {
  readonly #byFirstMessage = new WeakMap<Message, Encoded>();
  readonly #encode: (messages: readonly Message[]) => Promise<string>;

  constructor(encode: (messages: readonly Message[]) => Promise<string>) {
    this.#encode = encode;
  }

  /** The bytes of all of `messages`, of which there is at least one. */
  async of(messages: readonly Message[]): Promise<Buffer> {
    const first = messages[0]!;
    const known = this.#byFirstMessage.get(first);
    // Taken out while in use, so that two calls at once never append to one buffer.
    this.#byFirstMessage.delete(first);
    const encoded =
      known && isContinuedBy(known.messages, messages) ? known : { messages: [], buffer: Buffer.alloc(0), length: 0 };

    const added = messages.slice(encoded.messages.length);
    append(encoded, await this.#encode(added));
    for (const message of added) encoded.messages.push(message);
    this.#byFirstMessage.set(first, encoded);
    return encoded.buffer.subarray(0, encoded.length);
  }
}

function isContinuedBy(before: readonly Message[], now: readonly Message[]): boolean {
  // An assistant message may yet be joined by the next one.
  return before.at(-1)?.role !== 'assistant' && before.every((message, index) => message === now[index]);
}

function append(encoded: Encoded, text: string): void {
  const needed = encoded.length + Buffer.byteLength(text);
  if (needed > encoded.buffer.length) encoded.buffer = Buffer.concat([encoded.buffer], needed * 2);
  encoded.length += encoded.buffer.write(text, encoded.length);
}
