import { createAnthropic } from '@ai-sdk/anthropic';
import type { Message } from '#core/domain/session/model.ts';
import { cacheMarkerOf, conversationOf, samplingOf, systemPrompt, toPrompt, toTools } from '../prompt.ts';
import type { Connection, Dialect } from './dialect.ts';

export function connect({ modelId, provider, settings }: Connection): Dialect {
  return {
    sdk: createAnthropic(settings).languageModel(modelId),
    prepare(request) {
      const shared = systemPrompt({ system: request.system });
      const history = toPrompt(conversationOf(request), { provider, imagesInResults: true });
      const cacheControl = cacheMarkerOf(request);
      // One marker keeps the tools and the shared prompt across states; the other, the history within a state.
      for (const message of cacheControl ? [...shared, ...history.slice(-1)] : []) {
        message.providerOptions = { anthropic: { cacheControl } };
      }
      return {
        options: {
          ...samplingOf(request),
          ...(!mayThink(request.messages, provider) && { reasoning: undefined }),
          prompt: [...shared, ...systemPrompt({ system: request.volatile ?? '' }), ...history],
          tools: toTools(request.tools),
        },
      };
    },
  };
}

/** With thinking on, Anthropic wants a turn to open with its own signed thought. A note or another model has none. */
function mayThink(messages: readonly Message[], provider: string): boolean {
  const opening = messages[messages.findLastIndex(({ role }) => role === 'user') + 1];
  return opening?.role !== 'assistant' || opening.provider === provider;
}
