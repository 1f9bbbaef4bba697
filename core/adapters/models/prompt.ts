import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultOutput,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import type { AssistantMessage, Message, ModelRequest, ToolMessage, UserMessage } from '#core/domain/session/model.ts';
import { portableName } from './tool-forms.ts';

type AssistantContent = Extract<LanguageModelV4Message, { role: 'assistant' }>['content'];

export interface PromptStyle {
  /** Names the provider that is asked. Reasoning and signatures from any other are left out. */
  provider: string;
  /** Whether a tool result may hold images. If not, they follow in a user message. */
  imagesInResults: boolean;
}

/** Providers refuse a blank message, and a conversation that the user did not open. */
const NO_MESSAGE = '(no message)';
const NO_OUTPUT = '(no output)';

/** The messages of a request, opened by the user. */
export function conversationOf({ messages }: ModelRequest): readonly Message[] {
  return messages[0]?.role === 'user' ? messages : [{ role: 'user', text: NO_MESSAGE }, ...messages];
}

/**
 * Messages in the AI SDK's terms, with the roles alternating as strict servers demand: a runtime note that follows
 * the agent's text joins that message, and the results of parallel calls are one message.
 */
export function toPrompt(messages: readonly Message[], style: PromptStyle): LanguageModelV4Prompt {
  const prompt: LanguageModelV4Prompt = [];
  let images: LanguageModelV4FilePart[] = [];
  for (const [index, message] of messages.entries()) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      const text = textOr(message.text, NO_MESSAGE);
      prompt.push({ role: 'user', content: [{ type: 'text', text }, ...imagesOf(message)] });
    } else if (message.role === 'assistant') {
      if (!message.text.trim() && !message.toolCalls?.length) continue;
      const own = message.provider === style.provider;
      if (last?.role === 'assistant') last.content.push(...assistantContent(message, own));
      else prompt.push({ role: 'assistant', content: assistantContent(message, own), ...dataOf(message, own) });
    } else {
      const [toolName, output] = [portableName(message.name), outputOf(message, style)];
      const result = { type: 'tool-result', toolCallId: message.callId, toolName, output } as const;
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

/** Half of a surrogate pair, which cutting a text can leave, is invalid JSON to Anthropic. */
function textOr(text: string, whenBlank: string): string {
  return text.trim() ? text.toWellFormed() : whenBlank;
}

function dataOf(
  part: Pick<AssistantMessage, 'providerData'>,
  own: boolean,
): Pick<LanguageModelV4Message, 'providerOptions'> {
  return own && part.providerData ? { providerOptions: part.providerData as SharedV4ProviderOptions } : {};
}

/** The parts in the order in which the model wrote them, since a signature holds only in its place. */
function assistantContent(message: AssistantMessage, own: boolean): AssistantContent {
  const { text, toolCalls = [] } = message;
  const content: AssistantContent = [];
  let done = { chars: 0, calls: 0 };
  const addUpTo = (place: typeof done): void => {
    const piece = textOr(text.slice(done.chars, place.chars), '');
    if (piece) content.push({ type: 'text', text: piece, ...dataOf(message, own && place.chars >= text.length) });
    for (const call of toolCalls.slice(done.calls, place.calls)) {
      const toolName = portableName(call.name);
      content.push({ type: 'tool-call', toolCallId: call.id, toolName, input: call.args, ...dataOf(call, own) });
    }
    done = place;
  };
  for (const thought of (own && message.reasoning) || []) {
    addUpTo(thought.after ?? done);
    content.push({ type: 'reasoning', text: thought.text, ...dataOf(thought, own) });
  }
  addUpTo({ chars: text.length, calls: toolCalls.length });
  return content;
}

function outputOf(message: ToolMessage, style: PromptStyle): LanguageModelV4ToolResultOutput {
  const text = textOr(message.text, NO_OUTPUT);
  const images = style.imagesInResults ? imagesOf(message) : [];
  if (images.length === 0) return { type: message.isError ? 'error-text' : 'text', value: text };
  return { type: 'content', value: [{ type: 'text', text }, ...images] };
}

/** The client has loaded the bytes of every image by now. */
function imagesOf({ images = [] }: ToolMessage | UserMessage): LanguageModelV4FilePart[] {
  return images
    .filter((image) => 'base64' in image)
    .map(({ mediaType, base64 }) => ({ type: 'file', mediaType, data: { type: 'data', data: base64 } }));
}

/** The whole system prompt as one message, since many servers accept only one, at the start. */
export function systemPrompt({ system, volatile }: Pick<ModelRequest, 'system' | 'volatile'>): LanguageModelV4Prompt {
  const content = [system, volatile].filter(Boolean).join('\n\n').toWellFormed();
  return content ? [{ role: 'system', content }] : [];
}
