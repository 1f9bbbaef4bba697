import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4FunctionTool,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultOutput,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import type {
  AssistantMessage,
  Message,
  ModelRequest,
  ToolDefinition,
  ToolMessage,
  UserMessage,
} from '#core/domain/session/model.ts';

type AssistantContent = Extract<LanguageModelV4Message, { role: 'assistant' }>['content'];

export interface PromptStyle {
  /** Names the provider that is asked. Reasoning and signatures from any other are left out. */
  provider: string;
  /** Whether a tool result may hold images. If not, they follow in a user message. */
  imagesInResults: boolean;
}

/** Providers refuse a blank message, and a conversation that the user did not open. */
const NO_MESSAGE: Message = { role: 'user', text: '(no message)' };

/** The messages of a request, opened by the user. */
export function conversationOf({ messages }: ModelRequest): readonly Message[] {
  return messages[0]?.role === 'user' ? messages : [NO_MESSAGE, ...messages];
}

/**
 * Messages in the AI SDK's terms, with the roles alternating as strict servers demand: a runtime note that follows
 * the agent's text joins that message, and the results of parallel calls are one message.
 */
export function toPrompt(messages: readonly Message[], style: PromptStyle): LanguageModelV4Prompt {
  const prompt: LanguageModelV4Prompt = [];
  let images: ReturnType<typeof imagesOf> = [];
  for (const [index, message] of messages.entries()) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      const text = message.text.trim() ? message.text : NO_MESSAGE.text;
      prompt.push({ role: 'user', content: [{ type: 'text', text }, ...imagesOf(message)] });
    } else if (message.role === 'assistant') {
      if (!message.text.trim() && !message.toolCalls?.length) continue;
      const own = message.provider === style.provider;
      if (last?.role === 'assistant') last.content.push(...assistantContent(message, own));
      else prompt.push({ role: 'assistant', content: assistantContent(message, own), ...dataOf(message, own) });
    } else {
      const output = outputOf(message, style);
      const result = { type: 'tool-result', toolCallId: message.callId, toolName: message.name, output } as const;
      if (last?.role === 'tool') last.content.push(result);
      else prompt.push({ role: 'tool', content: [result] });

      if (!style.imagesInResults) images.push(...imagesOf(message));
      if (images.length > 0 && messages[index + 1]?.role !== 'tool') {
        prompt.push({
          role: 'user',
          content: [{ type: 'text', text: 'The images from those tool results:' }, ...images],
        });
        images = [];
      }
    }
  }
  return prompt;
}

function dataOf(
  part: Pick<AssistantMessage, 'providerData'>,
  own: boolean,
): Pick<LanguageModelV4Message, 'providerOptions'> {
  return own && part.providerData ? { providerOptions: part.providerData as SharedV4ProviderOptions } : {};
}

function assistantContent(message: AssistantMessage, own: boolean): AssistantContent {
  const content: AssistantContent = [];
  for (const thought of (own && message.reasoning) || []) {
    content.push({ type: 'reasoning', text: thought.text, ...dataOf(thought, own) });
  }
  if (message.text.trim()) content.push({ type: 'text', text: message.text, ...dataOf(message, own) });
  for (const call of message.toolCalls ?? []) {
    content.push({
      type: 'tool-call',
      toolCallId: call.id,
      toolName: call.name,
      input: call.args,
      ...dataOf(call, own),
    });
  }
  return content;
}

function outputOf(message: ToolMessage, style: PromptStyle): LanguageModelV4ToolResultOutput {
  const { text, isError, images } = message;
  if (!style.imagesInResults || !images?.length) return { type: isError ? 'error-text' : 'text', value: text };
  return { type: 'content', value: [...(text ? [{ type: 'text', text } as const] : []), ...imagesOf(message)] };
}

/** The client has loaded the bytes of every image by now. */
function imagesOf({ images = [] }: ToolMessage | UserMessage): LanguageModelV4FilePart[] {
  return images
    .filter((image) => 'base64' in image)
    .map(({ mediaType, base64 }) => ({ type: 'file', mediaType, data: { type: 'data', data: base64 } }));
}

/** The whole system prompt as one message, since many servers accept only one, at the start. */
export function systemPrompt({ system, volatile }: Pick<ModelRequest, 'system' | 'volatile'>): LanguageModelV4Prompt {
  const content = [system, volatile].filter(Boolean).join('\n\n');
  return content ? [{ role: 'system', content }] : [];
}

export function toTools(tools: readonly ToolDefinition[]): LanguageModelV4FunctionTool[] {
  return tools.map(({ name, description, inputSchema }) => ({ type: 'function', name, description, inputSchema }));
}

export function samplingOf(request: ModelRequest): Omit<LanguageModelV4CallOptions, 'prompt'> {
  return {
    temperature: request.temperature,
    maxOutputTokens: request.maxTokens,
    reasoning: request.reasoning as LanguageModelV4CallOptions['reasoning'],
  };
}

/** Anthropic's marker for the end of a prefix to cache, or none when caching is off. */
export function cacheMarkerOf({ promptCache }: ModelRequest): { type: 'ephemeral'; ttl?: '1h' } | undefined {
  if (promptCache?.enabled === false) return undefined;
  return promptCache?.ttl === '1h' ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' };
}
