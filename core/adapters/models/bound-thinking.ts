import { createHash, hash } from 'node:crypto';
import { getOrMake } from '#core/domain/basics/maps.ts';
import type { AssistantMessage, Message, ModelRequest } from '#core/domain/session/model.ts';

const digests = new WeakMap<Message, string>();
const thoughtless = new WeakMap<Message, Message>();

/**
 * Claude binds each thought to the system prompt, the tools and the messages before it, and refuses a request in which
 * any of them has changed. Gives the messages without the thinking that a new state, a summary or cleared results have
 * made stale, and the `boundTo` of the reply to them. Thinking that the provider has `refused` is left out as well.
 */
export function withBoundThinking(
  { system, volatile, tools, messages }: ModelRequest,
  refused: ReadonlySet<string>,
): { messages: Message[]; boundTo: string } {
  const before = createHash('sha256').update(JSON.stringify([system, volatile, tools]));
  const binding = (): string => before.copy().digest('hex').slice(0, 16);
  const kept = messages.map((message) => {
    const isStale = hasThinking(message) && (message.boundTo !== binding() || refused.has(message.boundTo));
    const sent = isStale ? getOrMake(thoughtless, message, () => ({ ...message, provider: undefined })) : message;
    before.update(getOrMake(digests, sent, () => hash('sha256', JSON.stringify(sent))));
    return sent;
  });
  return { messages: kept, boundTo: binding() };
}

/** A message with no `provider` is sent to nobody with its thinking. */
export function hasThinking(message: Message): message is AssistantMessage {
  return message.role === 'assistant' && Boolean(message.provider && (message.reasoning ?? message.providerData));
}
