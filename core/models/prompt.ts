import type { LanguageModelV4Message } from '@ai-sdk/provider';
import type { AssistantMessage, Message, ToolMessage } from './model.ts';

/** One message in the AI SDK's terms, for the provider that `provider` names. */
export function toSdkMessage(message: Message, provider: string): LanguageModelV4Message {
  switch (message.role) {
    case 'user':
      return { role: 'user', content: [{ type: 'text', text: message.text }] };
    case 'assistant':
      return assistant(message, message.provider === provider);
    case 'tool':
      return result(message);
  }
}

function assistant(message: AssistantMessage, own: boolean): LanguageModelV4Message {
  const { text, reasoning = [], toolCalls = [] } = message;
  const data = (part: Pick<AssistantMessage, 'providerData'>) => ({
    providerOptions: own ? part.providerData : undefined,
  });
  return {
    role: 'assistant',
    content: [
      ...(own ? reasoning : []).map((part) => ({ type: 'reasoning' as const, text: part.text, ...data(part) })),
      ...(text ? [{ type: 'text' as const, text, ...data(message) }] : []),
      ...toolCalls.map((call) => ({
        type: 'tool-call' as const,
        toolCallId: call.id,
        toolName: call.name,
        input: call.args,
        ...data(call),
      })),
    ],
  };
}

function result({ callId, name, text, isError }: ToolMessage): LanguageModelV4Message {
  const output = { type: isError ? 'error-text' : 'text', value: text } as const;
  return { role: 'tool', content: [{ type: 'tool-result', toolCallId: callId, toolName: name, output }] };
}
