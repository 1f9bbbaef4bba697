import { createAnthropic } from '@ai-sdk/anthropic';
import type { Message } from '#core/domain/session/model.ts';
import { cacheMarkerOf, placesToMark } from '../cache-marks.ts';
import { conversationOf, systemPrompt, toPrompt } from '../prompt.ts';
import { toTools } from '../tool-forms.ts';
import type { Connection, Dialect } from './dialect.ts';
import { sdkDialect } from './sdk.ts';

export function connect(connection: Connection): Dialect {
  const { modelId, provider } = connection;
  return sdkDialect(
    connection,
    (settings) => createAnthropic(settings).languageModel(modelId),
    (request) => {
      const shared = systemPrompt({ system: request.system });
      const history = toPrompt(conversationOf(request), { provider, imagesInResults: true });
      const cacheControl = cacheMarkerOf(request);
      for (const message of cacheControl ? [...shared, ...placesToMark(history).map((at) => history[at]!)] : []) {
        message.providerOptions = { anthropic: { cacheControl } };
      }
      return {
        ...(!mayThink(request.messages, provider) && { reasoning: undefined }),
        prompt: [...shared, ...systemPrompt({ system: request.volatile ?? '' }), ...history],
        tools: toTools(request.tools),
      };
    },
  );
}

/** With thinking on, Anthropic wants a turn to open with its own signed thought. A note or another model has none. */
function mayThink(messages: readonly Message[], provider: string): boolean {
  const opening = messages[messages.findLastIndex(({ role }) => role === 'user') + 1];
  return opening?.role !== 'assistant' || opening.provider === provider;
}
