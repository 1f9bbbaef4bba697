import { createOpenAI } from '@ai-sdk/openai';
import { conversationOf, samplingOf, systemPrompt, toPrompt, toTools } from '../prompt.ts';
import type { Connection, Dialect } from './dialect.ts';

export function connect({ modelId, provider, settings }: Connection, api: 'responses' | 'chat'): Dialect {
  const style = { provider, imagesInResults: api === 'responses' };
  const openai = createOpenAI(settings);
  return {
    sdk: api === 'chat' ? openai.chat(modelId) : openai.responses(modelId),
    prepare: (request) => ({
      options: {
        ...samplingOf(request),
        prompt: [...systemPrompt(request), ...toPrompt(conversationOf(request), style)],
        // Strict mode, which Responses prefers, makes every optional argument required.
        tools: toTools(request.tools).map((tool) => ({ ...tool, strict: false })),
        providerOptions: {
          // Nothing is kept at OpenAI: reasoning travels encrypted, by way of the journal.
          // The SDK would drop an effort that is set for a model it does not know.
          openai: { store: false, forceReasoning: request.reasoning ? true : undefined },
        },
      },
    }),
  };
}
