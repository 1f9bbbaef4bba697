import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Endpoint } from './endpoint.ts';

/** The AI SDK's model for an endpoint. Each provider's package is loaded only when it is used. */
export async function loadProvider(
  endpoint: Endpoint,
  id: string,
  fetch: typeof globalThis.fetch,
): Promise<LanguageModelV4> {
  // An empty key, unlike an absent one, keeps the SDK from taking another from the process's environment.
  const options = { baseURL: endpoint.baseUrl, apiKey: endpoint.apiKey ?? '', fetch };
  switch (endpoint.protocol) {
    case 'compatible': {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ ...options, name: 'google', includeUsage: true }).chatModel(id);
    }
    case 'openai-responses':
      return (await import('@ai-sdk/openai')).createOpenAI(options).responses(id);
    case 'openai-chat':
      return (await import('@ai-sdk/openai')).createOpenAI(options).chat(id);
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options).languageModel(id);
    case 'gemini':
      return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options).languageModel(id);
  }
}
