import { createOpenAI } from '@ai-sdk/openai';
import { conversationOf, systemPrompt, toPrompt } from '../prompt.ts';
import { toTools } from '../tool-forms.ts';
import type { Connection, Dialect } from './dialect.ts';
import { sdkDialect } from './sdk.ts';

export function connect(connection: Connection, api: 'responses' | 'chat'): Dialect {
  const { modelId, provider } = connection;
  const style = { provider, imagesInResults: api === 'responses' };
  return sdkDialect(
    connection,
    (settings) => (api === 'chat' ? createOpenAI(settings).chat(modelId) : createOpenAI(settings).responses(modelId)),
    (request) => ({
      prompt: [...systemPrompt(request), ...toPrompt(conversationOf(request), style)],
      // Strict mode, which Responses prefers, makes every optional argument required.
      tools: toTools(request.tools).map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        // Nothing is kept at OpenAI: reasoning travels encrypted, by way of the journal.
        // The SDK would drop an effort that is set for a model it does not know.
        openai: { store: false, forceReasoning: request.reasoning ? true : undefined },
      },
    }),
  );
}
