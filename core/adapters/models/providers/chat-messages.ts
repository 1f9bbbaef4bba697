import type { LanguageModelV4Message } from '@ai-sdk/provider';
import type { Message } from '#core/domain/session/model.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { toPrompt } from '../prompt.ts';
import type { Connection } from './dialect.ts';

type ChatPart = { type: string; [field: string]: unknown };

export interface ChatMessage {
  role: LanguageModelV4Message['role'];
  content: string | ChatPart[] | null;
  [field: string]: unknown;
}

/** Gemini's documented stand-in, for a call that it did not make itself. */
const UNSIGNED = 'skip_thought_signature_validator';

/** Mistral's rules hold at its own address, and in the chat templates of its models wherever they run. */
function isMistral({ baseUrl, modelId }: Connection): boolean {
  return /stral|[mp]ixtral|voxtral/i.test(modelId) || baseUrl.includes('//api.mistral.ai');
}

/** Messages as Chat Completions has them. `previous` is the role of the one that they follow. */
export function toChat(messages: readonly Message[], connection: Connection, previous?: string): ChatMessage[] {
  const strict = isMistral(connection);
  // Mistral takes nine letters and digits, and nothing else.
  const idOf = (id: string): string => (!strict || /^[a-z\d]{9}$/i.test(id) ? id : sha256(id).slice(0, 9));
  const chat: ChatMessage[] = [];
  for (const message of toPrompt(messages, { provider: connection.provider, imagesInResults: false })) {
    if (message.role === 'assistant') {
      chat.push(fromAssistant(message, connection.modelId, idOf));
    } else if (message.role === 'tool') {
      for (const part of message.content) {
        if (part.type !== 'tool-result' || !('value' in part.output)) continue;
        chat.push({ role: 'tool', tool_call_id: idOf(part.toolCallId), content: part.output.value as string });
      }
    } else if (message.role === 'user') {
      // Nor does it let the user speak straight after a tool.
      if (strict && (chat.at(-1)?.role ?? previous) === 'tool') chat.push({ role: 'assistant', content: 'Noted.' });
      chat.push(fromUser(message));
    }
  }
  return chat;
}

function fromUser({ content }: Extract<LanguageModelV4Message, { role: 'user' }>): ChatMessage {
  if (content.length === 1 && content[0]!.type === 'text') return { role: 'user', content: content[0]!.text };
  const parts = content.map((part): ChatPart => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    const url = `data:${part.mediaType};base64,${(part.data as { data: string }).data}`;
    return { type: 'image_url', image_url: { url } };
  });
  return { role: 'user', content: parts };
}

/** Sends reasoning back in the fields that it came in, and supplies what some models demand of every call. */
function fromAssistant(
  { content, providerOptions }: Extract<LanguageModelV4Message, { role: 'assistant' }>,
  modelId: string,
  idOf: (id: string) => string,
): ChatMessage {
  const joined = (type: 'text' | 'reasoning'): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('');
  // With a vendor's prefix the model is behind a router, which sees to this itself.
  const wantsSignature = /^(models\/)?gemini/i.test(modelId);
  const calls = content
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId, toolName, input, providerOptions }, index) => {
      const signature = providerOptions?.google?.thoughtSignature ?? (wantsSignature && index === 0 && UNSIGNED);
      return {
        id: idOf(toolCallId),
        type: 'function',
        function: { name: toolName, arguments: JSON.stringify(input) },
        ...(signature && { extra_content: { google: { thought_signature: signature } } }),
      };
    });

  const { reasoningField = 'reasoning_content', reasoningDetails } = providerOptions?.compatible ?? {};
  const reasoning = joined('reasoning');
  const wantsReasoning = calls.length > 0 && /^(deepseek|kimi)-/i.test(modelId);
  const message: ChatMessage = { role: 'assistant', content: joined('text') || null };
  if (reasoningField === 'content') {
    const thought = { type: 'thinking', thinking: [{ type: 'text', text: reasoning }] };
    message.content = [thought, ...(message.content ? [{ type: 'text', text: message.content }] : [])];
  } else if (reasoning || wantsReasoning) {
    message[reasoningField as string] = reasoning;
  }
  return { ...message, tool_calls: calls.length > 0 ? calls : undefined, reasoning_details: reasoningDetails };
}
