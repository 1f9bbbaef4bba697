import * as z from 'zod';
import { orNothing } from '#core/domain/basics/errors.ts';
import { readUpTo } from '#core/platform/network/read-up-to.ts';
import type { Core } from '#core/workspace/core.ts';
import { checkKey, type Endpoint, type ModelFacts, type Prices } from '#core/workspace/settings/endpoint.ts';
import { explainFailure, ModelFailure } from './failures.ts';
import { sendToModel } from './http.ts';

const TIMEOUT_MS = 20_000;
const LIST_LIMIT = 16 * 1024 * 1024;

/** Asks an endpoint for its models, with their context windows and prices where it gives them. */
export async function listModels(core: Core, endpoint: Endpoint): Promise<ModelFacts[]> {
  checkKey(endpoint);
  const { query, headers } = requestFor(endpoint);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await sendToModel(core, `${endpoint.baseUrl}/models${query}`, { headers, signal });
    const models = parseList(String(await readUpTo(response, LIST_LIMIT)));
    if (models) return models.sort((a, b) => a.id.localeCompare(b.id));
    throw new ModelFailure(
      'provider-error',
      `${endpoint.baseUrl} did not answer with a list of models. Check the address, which usually ends in /v1, or type the model's id.`,
    );
  } catch (error) {
    if (signal.aborted)
      throw new ModelFailure('transient', `${endpoint.baseUrl} did not answer within ${TIMEOUT_MS / 1000} seconds.`);
    throw explainFailure(error, endpoint);
  }
}

function requestFor({ protocol, apiKey = '' }: Endpoint): { query: string; headers: Record<string, string> } {
  if (protocol === 'anthropic')
    return { query: '?limit=1000', headers: { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' } };
  if (protocol === 'gemini') return { query: '?pageSize=1000', headers: { 'x-goog-api-key': apiKey } };
  return { query: '', headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {} };
}

function parseList(text: string): ModelFacts[] | undefined {
  const tokens = z.int().positive().optional().catch(undefined);
  const perToken = z.string().transform(Number).pipe(z.number().nonnegative()).optional().catch(undefined);
  const listed = z
    .object({
      id: z.string(),
      // OpenRouter, vLLM, Groq, Mistral and Anthropic, in that order.
      context_length: tokens,
      max_model_len: tokens,
      context_window: tokens,
      max_context_length: tokens,
      max_input_tokens: tokens,
      // llama.cpp.
      meta: z.object({ n_ctx: tokens }).optional().catch(undefined),
      pricing: z.record(z.string(), perToken).optional().catch(undefined),
    })
    .transform(({ id, meta, pricing, ...windows }) => ({
      id,
      contextTokens: Object.values(windows).find(Boolean) ?? meta?.n_ctx,
      prices: pricesOf(pricing),
    }));
  const gemini = z
    .object({ name: z.string(), inputTokenLimit: tokens, supportedGenerationMethods: z.array(z.string()).optional() })
    .transform(({ name, inputTokenLimit, supportedGenerationMethods: methods }) =>
      methods && !methods.includes('generateContent')
        ? []
        : [{ id: name.replace(/^models\//, ''), contextTokens: inputTokenLimit }],
    );
  const list = z.union([
    // Ollama lists no models as null.
    z.object({ data: z.array(listed).nullable() }).transform(({ data }) => data ?? []),
    z.object({ models: z.array(gemini) }).transform(({ models }) => models.flat()),
    z.array(listed),
  ]);
  return orNothing(() => list.parse(JSON.parse(text)));
}

/** OpenRouter gives dollars per token. */
function pricesOf(pricing: Record<string, number | undefined> = {}): Prices | undefined {
  const [input, output, cacheRead, cacheWrite] = ['prompt', 'completion', 'input_cache_read', 'input_cache_write'].map(
    (name) => pricing[name] && Number((pricing[name] * 1e6).toPrecision(12)),
  );
  return input === undefined || output === undefined ? undefined : { input, output, cacheRead, cacheWrite };
}
