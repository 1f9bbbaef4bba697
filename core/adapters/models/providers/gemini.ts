import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { conversationOf, systemPrompt, toPrompt } from '../prompt.ts';
import { toTools } from '../tool-forms.ts';
import type { Connection, Dialect } from './dialect.ts';
import { sdkDialect } from './sdk.ts';

/** Calls that Gemini did not sign, runtime notes among them, get its documented stand-in signature from the SDK. */
export function connect(connection: Connection): Dialect {
  const style = { provider: connection.provider, imagesInResults: true };
  return sdkDialect(
    connection,
    (settings) => createGoogleGenerativeAI(settings).languageModel(connection.modelId),
    (request) => ({
      prompt: [...systemPrompt(request), ...toPrompt(conversationOf(request), style)],
      tools: toTools(request.tools),
    }),
  );
}
