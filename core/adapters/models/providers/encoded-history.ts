import { sharedStart } from '#core/domain/basics/lists.ts';
import type { Message } from '#core/domain/session/model.ts';
import { toChat } from './chat-messages.ts';
import type { Connection } from './dialect.ts';

/** The messages that a conversation has sent so far, as bytes. Later calls only append, so a slice stays valid. */
interface Encoded {
  provider: string;
  messages: Message[];
  lastRole?: string;
  buffer: Buffer;
  length: number;
}

const byFirstMessage = new WeakMap<Message, Encoded>();

/**
 * Each of `messages` as JSON after a comma. A conversation's messages, told apart by identity, are encoded once each,
 * so that a call costs what is new in it. Without this, a loop of 1,000 steps takes nearly twice the processor time.
 */
export function encodedHistory(messages: readonly Message[], connection: Connection): Buffer {
  const { provider } = connection;
  let encoded = byFirstMessage.get(messages[0]!);
  if (encoded?.provider !== provider || !isContinuedBy(encoded.messages, messages)) {
    encoded = { provider, messages: [], buffer: Buffer.alloc(0), length: 0 };
    byFirstMessage.set(messages[0]!, encoded);
  }
  const added = messages.slice(encoded.messages.length);
  const chat = toChat(added, connection, encoded.lastRole);
  for (const message of added) encoded.messages.push(message);
  encoded.lastRole = chat.at(-1)?.role ?? encoded.lastRole;

  const text = chat.map((message) => `,${JSON.stringify(message)}`).join('');
  const needed = encoded.length + Buffer.byteLength(text);
  if (needed > encoded.buffer.length) encoded.buffer = Buffer.concat([encoded.buffer], needed * 2);
  encoded.length += encoded.buffer.write(text, encoded.length);
  return encoded.buffer.subarray(0, encoded.length);
}

function isContinuedBy(before: readonly Message[], now: readonly Message[]): boolean {
  // An assistant message may yet be joined by the next one.
  return before.at(-1)?.role !== 'assistant' && sharedStart(before, now) === before.length;
}
