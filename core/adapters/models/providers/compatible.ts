import { type MetadataExtractor, OpenAICompatibleChatLanguageModel } from '@ai-sdk/openai-compatible';
import type {
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  SharedV4ProviderMetadata,
  JSONObject,
} from '@ai-sdk/provider';
import type { Json, JsonObject } from '#core/domain/basics/json.ts';
import type { ModelRequest, ToolDefinition } from '#core/domain/session/model.ts';
import { cacheMarkerOf, conversationOf, samplingOf, systemPrompt, toPrompt, toTools } from '../prompt.ts';
import type { RawCall, ReplyDraft } from '../reply-draft.ts';
import { ChatChunks, type ChatDelta } from './chat-chunks.ts';
import type { Connection, Dialect } from './dialect.ts';
import { EncodedHistory } from './encoded-history.ts';

/** What the SDK writes for an empty prompt. The bytes that are kept from call to call take its place. */
const NO_MESSAGES = '"messages":[]';
/** Gemini's documented stand-in, for a call that it did not make itself. */
const UNSIGNED = { google: { thoughtSignature: 'skip_thought_signature_validator' } };

/** Chat Completions, as servers other than OpenAI speak it. */
export function connect({ modelId, provider, settings }: Connection): Dialect {
  const sdk = new OpenAICompatibleChatLanguageModel(modelId, {
    provider: 'compatible.chat',
    url: ({ path }) => settings.baseURL + path,
    headers: settings.apiKey ? { authorization: `Bearer ${settings.apiKey}` } : {},
    fetch: settings.fetch,
    includeUsage: true,
    metadataExtractor,
  });

  /** Each message as JSON, after a comma. */
  async function encode(prompt: LanguageModelV4Prompt): Promise<string> {
    const { body } = await sdk.prepareRequest({ prompt });
    return (body.messages as unknown[]).map((message) => `,${JSON.stringify(message)}`).join('');
  }

  const history = new EncodedHistory((messages) =>
    encode(toPrompt(messages, { provider, imagesInResults: false }).map((message) => withReasoning(message, modelId))),
  );

  /** Only Claude needs to be told what to cache, and other servers may refuse the marker. */
  const markerOf = (request: ModelRequest): Json | undefined =>
    /claude|anthropic/i.test(modelId) ? cacheMarkerOf(request) : undefined;

  async function encodeHead(request: ModelRequest): Promise<Buffer> {
    const { body } = await sdk.prepareRequest({ prompt: [], tools: toTools(request.tools) });
    const tools = body.tools ? `"tools":${JSON.stringify(body.tools)},` : '';
    const system = await encode(markedSystemPrompt(request, markerOf(request)));
    return Buffer.from(`${tools}"messages":[${system.slice(1)}`);
  }

  let last: { request: ModelRequest; head: Buffer } | undefined;
  return {
    sdk,
    amend,
    async prepare(request) {
      const head = last && hasSameHead(last.request, request) ? last.head : await encodeHead(request);
      // Without the messages, so that a finished conversation can be collected.
      last = { request: { ...request, tools: [...request.tools], messages: [] }, head };
      const messages = await history.of(conversationOf(request));
      return {
        options: { ...samplingOf(request), prompt: [] },
        completeBody(body) {
          const [before, after] = body.split(NO_MESSAGES);
          const hasSystem = Boolean(request.system || request.volatile);
          return [Buffer.from(before!), head, hasSystem ? messages : messages.subarray(1), Buffer.from(`]${after}`)];
        },
      };
    },
  };
}

function hasSameHead(a: ModelRequest, b: ModelRequest): boolean {
  const isSameTool = (tool: ToolDefinition, index: number): boolean => {
    const other = b.tools[index]!;
    return tool.name === other.name && tool.description === other.description && tool.inputSchema === other.inputSchema;
  };
  return (
    a.system === b.system &&
    a.volatile === b.volatile &&
    a.promptCache?.enabled === b.promptCache?.enabled &&
    a.promptCache?.ttl === b.promptCache?.ttl &&
    a.tools.length === b.tools.length &&
    a.tools.every(isSameTool)
  );
}

function markedSystemPrompt(request: ModelRequest, marker: Json | undefined): LanguageModelV4Prompt {
  if (!marker || !request.system) return systemPrompt(request);
  const content: JSONObject[] = [{ type: 'text', text: request.system, cache_control: marker as JSONObject }];
  if (request.volatile) content.push({ type: 'text', text: request.volatile });
  return [{ role: 'system', content: '', providerOptions: { openaiCompatible: { content } } }];
}

/** Sends reasoning back in the fields that it came in, and supplies what some models demand of every call. */
function withReasoning(message: LanguageModelV4Message, modelId: string): LanguageModelV4Message {
  if (message.role !== 'assistant') return message;
  const { reasoningField, reasoningDetails } = message.providerOptions?.compatible ?? {};
  const reasoning = message.content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
  const firstCall = message.content.find((part) => part.type === 'tool-call');
  // With a vendor's prefix the model is behind a router, which sees to this itself.
  if (firstCall && /^(models\/)?gemini/i.test(modelId)) firstCall.providerOptions ??= UNSIGNED;

  const fields = {
    ...(firstCall && /^(deepseek|kimi)-/i.test(modelId) && { reasoning_content: reasoning }),
    ...(reasoningField && { reasoning, reasoning_content: undefined }),
    reasoning_details: reasoningDetails,
  };
  return { ...message, providerOptions: { openaiCompatible: fields } };
}

function deltaOf(body: unknown, field: 'delta' | 'message'): ChatDelta {
  return (body as { choices?: Record<string, ChatDelta | null>[] }).choices?.[0]?.[field] ?? {};
}

function findingsOf({ calls, reasoningField, reasoningDetails }: ChatChunks): SharedV4ProviderMetadata {
  const reasoning = {
    ...(reasoningField && { reasoningField }),
    ...(reasoningDetails.length > 0 && { reasoningDetails }),
  };
  return { chunks: { calls, reasoning } as unknown as JSONObject };
}

const metadataExtractor: MetadataExtractor = {
  extractMetadata({ parsedBody }) {
    const chunks = new ChatChunks();
    chunks.addReasoning(deltaOf(parsedBody, 'message'));
    return Promise.resolve(findingsOf(chunks));
  },
  createStreamExtractor() {
    const chunks = new ChatChunks();
    return {
      processChunk(chunk) {
        const delta = deltaOf(chunk, 'delta');
        chunks.addCalls(delta);
        chunks.addReasoning(delta);
      },
      buildMetadata: () => findingsOf(chunks),
    };
  },
};

function amend(draft: ReplyDraft): void {
  const { calls, reasoning } = draft.finish!.providerMetadata!.chunks as unknown as {
    calls: RawCall[];
    reasoning: JsonObject;
  };
  if (calls.length > 0) draft.calls = calls;
  if (Object.keys(reasoning).length > 0) draft.providerData = { compatible: reasoning };
}
