import { readUpTo } from '#core/platform/network/read-up-to.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { sendToModel } from './http.ts';

/** Addresses that have signed a reply as Ollama does. */
export const ollamasOf = service((_core: Core) => new Set<string>());

/**
 * The window with which Ollama has loaded a model: 4,096 tokens unless it was told otherwise, whatever the model could
 * take. Nothing when the model is not loaded yet, or the server is another, which is then not asked.
 */
export async function ollamaWindow(core: Core, baseUrl: string, id: string): Promise<number | undefined> {
  if (!baseUrl.endsWith(':11434/v1') && !ollamasOf(core).has(baseUrl)) return undefined;
  try {
    const request = { headers: {}, signal: AbortSignal.timeout(2000) };
    const response = await sendToModel(core, baseUrl.replace(/\/v1$/, '') + '/api/ps', request);
    const answer = String(await readUpTo(response, 2 ** 20));
    const { models }: { models: { name: string; context_length?: number }[] } = JSON.parse(answer);
    return models.find(({ name }) => name === id || name === `${id}:latest`)?.context_length || undefined;
  } catch {
    // The call itself will say what is wrong with the server.
    return undefined;
  }
}
