import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { conversationOf, samplingOf, systemPrompt, toPrompt, toTools } from '../prompt.ts';
import type { Connection, Dialect } from './dialect.ts';

/** Calls that Gemini did not sign, runtime notes among them, get its documented stand-in signature from the SDK. */
export function connect({ modelId, provider, settings }: Connection): Dialect {
  return {
    sdk: createGoogleGenerativeAI(settings).languageModel(modelId),
    prepare: (request) => ({
      options: {
        ...samplingOf(request),
        prompt: [...systemPrompt(request), ...toPrompt(conversationOf(request), { provider, imagesInResults: true })],
        tools: toTools(request.tools),
      },
    }),
  };
}
