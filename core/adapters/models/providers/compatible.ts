import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { parseJson } from '#core/domain/basics/json.ts';
import type { ModelRequest } from '#core/domain/session/model.ts';
import { cacheMarkerOf, placesToMark } from '../cache-marks.ts';
import { isClaude } from '../catalogue.ts';
import { conversationOf, systemPrompt } from '../prompt.ts';
import { toTools } from '../tool-forms.ts';
import { type ChatChunk, ChatChunks } from './chat-chunks.ts';
import { type ChatMessage, toChat } from './chat-messages.ts';
import type { Connection, Dialect } from './dialect.ts';
import { encodedHistory } from './encoded-history.ts';
import { post } from './post.ts';

/** What follows the last message of a body. */
const END = Buffer.from(']}');

/**
 * Chat Completions, as servers other than OpenAI speak it. The AI SDK is not used here: it refuses or loses the calls
 * of servers that stray from OpenAI's form, as most local ones do.
 */
export function connect(connection: Connection): Dialect {
  const { core, baseUrl, apiKey } = connection;
  const headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };

  return async (request, draft, signal) => {
    const body = bodyOf(request, connection);
    const { isWhole, pieces } = await post(core, `${baseUrl}/chat/completions`, { headers, body, signal });
    const chunks = new ChatChunks(draft);
    if (isWhole) return chunks.addWhole(parseJson<ChatChunk>(await text(pieces)));

    const events = createParser({
      onEvent: ({ data }) => data !== '[DONE]' && data !== '' && chunks.add(parseJson<ChatChunk>(data)),
    });
    const decoder = new TextDecoder();
    for await (const piece of pieces) events.feed(decoder.decode(piece, { stream: true }));
    events.feed('\n\n');
    chunks.end();
  };
}

function bodyOf(request: ModelRequest, connection: Connection): Uint8Array[] {
  // Only Claude needs to be told what to cache, and other servers may refuse the marker.
  const marker = isClaude(connection.modelId) && cacheMarkerOf(request);
  if (marker) return [Buffer.from(withMessages(request, connection, markedMessages(request, connection, marker)))];

  const history = encodedHistory(conversationOf(request), connection);
  return [headOf(request, connection), request.system || request.volatile ? history : history.subarray(1), END];
}

const headsByTools = new WeakMap<object, { madeOf: unknown[]; head: Buffer }>();

/** A body up to its conversation, which is the same for each call in a state. */
function headOf(request: ModelRequest, connection: Connection): Buffer {
  const { tools, system, volatile, maxTokens, temperature, reasoning } = request;
  const madeOf = [system, volatile, maxTokens, temperature, reasoning, connection.modelId, connection.streaming];
  const last = headsByTools.get(tools);
  if (last?.madeOf.every((part, at) => part === madeOf[at])) return last.head;
  const head = Buffer.from(withMessages(request, connection, systemPrompt(request)).slice(0, -END.length));
  headsByTools.set(tools, { madeOf, head });
  return head;
}

function withMessages(request: ModelRequest, { modelId, streaming }: Connection, messages: object[]): string {
  const tools = toTools(request.tools).map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  return JSON.stringify({
    model: modelId,
    max_tokens: request.maxTokens,
    temperature: request.temperature,
    reasoning_effort: request.reasoning,
    ...(streaming && { stream: true, stream_options: { include_usage: true } }),
    ...(tools.length > 0 && { tools }),
    messages,
  });
}

function markedMessages(request: ModelRequest, connection: Connection, marker: object): object[] {
  const history = toChat(conversationOf(request), connection);
  for (const at of placesToMark(history)) history[at] = marked(history[at]!, marker);
  if (!request.system) return [...systemPrompt(request), ...history];
  const system = marked({ role: 'system', content: request.system }, marker);
  if (request.volatile) system.content.push({ type: 'text', text: request.volatile });
  return [system, ...history];
}

function marked(message: ChatMessage, marker: object): ChatMessage & { content: object[] } {
  const parts = Array.isArray(message.content) ? message.content : [{ type: 'text', text: message.content }];
  return { ...message, content: parts.with(-1, { ...parts.at(-1)!, cache_control: marker }) };
}
