import type { LanguageModelV4FinishReason, LanguageModelV4Usage } from '@ai-sdk/provider';
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import type { JsonObject } from '../../pure/json.ts';
import { type ReplyDraft, StreamFailure } from '../reply-draft.ts';
import { ChatChunks } from './chat-chunks.ts';

const text = z.string().nullish();
const count = z.number().nullish();
const part = z.object({ type: z.string(), text: z.unknown().optional(), thinking: z.unknown().optional() });

const callSchema = z.object({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: text }),
  extra_content: z.object({ google: z.object({ thought_signature: text }).nullish() }).nullish(),
});

const deltaSchema = z.object({
  content: z.union([z.string(), z.array(part)]).nullish(),
  refusal: z.unknown().optional(),
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.unknown().optional(),
  tool_calls: z.array(callSchema).nullish(),
});

const chunkSchema = z.object({
  model: text,
  choices: z.array(z.object({ delta: deltaSchema.nullish(), finish_reason: text })),
  usage: z
    .looseObject({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: z.looseObject({ cached_tokens: count }).nullish(),
    })
    .nullish(),
});

type Chunk = z.output<typeof chunkSchema>;

const FINISH_REASONS = new Map<string, LanguageModelV4FinishReason['unified']>([
  ['stop', 'stop'],
  ['length', 'length'],
  ['content_filter', 'content-filter'],
  ['function_call', 'tool-calls'],
  ['tool_calls', 'tool-calls'],
]);

/**
 * Reads a streamed Chat Completions reply into `draft`, which is left unfinished if the stream stops short. The SDK's
 * reader passes each chunk through five web streams, which an agent pays for at every step.
 */
export async function readChatStream(pieces: AsyncIterable<Uint8Array>, draft: ReplyDraft): Promise<ChatChunks> {
  const chunks = new ChatChunks();
  let usage: Chunk['usage'];
  let reason: string | undefined;
  const parser = createParser({
    onEvent({ data }) {
      if (data === '[DONE]') return;
      const chunk = parseChunk(data);
      const { delta, finish_reason } = chunk.choices[0] ?? {};
      draft.modelId ||= chunk.model ?? undefined;
      usage = chunk.usage ?? usage;
      reason = finish_reason ?? reason;
      if (!delta) return;
      chunks.addCalls(delta);
      chunks.addReasoning(delta);
      addDelta(draft, delta);
    },
  });
  const decoder = new TextDecoder();
  for await (const piece of pieces) parser.feed(decoder.decode(piece, { stream: true }));

  if (reason === undefined) return chunks;
  if (chunks.calls.some(({ name }) => !name)) throw new Error('A tool call has no name');
  draft.finish = {
    finishReason: { unified: FINISH_REASONS.get(reason) ?? 'other', raw: reason },
    usage: counts(usage),
  };
  return chunks;
}

function parseChunk(data: string): Chunk {
  const json = JSON.parse(data);
  if (json?.error) throw new StreamFailure('The stream failed.', { cause: json });
  const chunk = chunkSchema.safeParse(json);
  if (chunk.success) return chunk.data;
  // With the value, which may be a server's own way to report a failure.
  throw Object.assign(new Error(`Not a part of a reply: ${data}`), { value: json });
}

function addDelta(draft: ReplyDraft, delta: z.output<typeof deltaSchema>): void {
  const id = 'only';
  const think = (words: unknown): void => {
    if (words && typeof words === 'string') draft.add({ type: 'reasoning-delta', id, delta: words });
  };
  const say = (words: unknown): void => {
    if (words && typeof words === 'string') draft.add({ type: 'text-delta', id, delta: words });
  };
  const { content, refusal, reasoning_content, reasoning, tool_calls } = delta;
  think(reasoning_content ?? reasoning);
  say(content);
  for (const { type, text: words, thinking } of Array.isArray(content) ? content : []) {
    if (type === 'text') say(words);
    if (type === 'thinking' && Array.isArray(thinking)) for (const thought of thinking) think(thought?.text);
  }
  say(refusal);
  if (tool_calls?.length) draft.begun = true;
}

/** `usageOf` takes the finer counts from `raw`. */
function counts(usage: Chunk['usage']): LanguageModelV4Usage {
  const [input, output] = [usage?.prompt_tokens ?? undefined, usage?.completion_tokens ?? undefined];
  return {
    inputTokens: { total: input, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
    raw: (usage ?? undefined) as JsonObject | undefined,
  };
}
