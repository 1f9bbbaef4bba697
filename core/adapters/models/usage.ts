import type { Usage } from '#core/domain/session/model.ts';
import type { Prices } from '#core/workspace/settings/endpoint.ts';

/** A reply's token counts. `input` includes cached ones, and `raw` is the provider's own report. */
export interface Counts {
  input?: number;
  output?: number;
  raw?: object;
}

interface Pricing {
  /** The user's own prices, which outrank even what the provider says that it charged. */
  fixed?: Prices;
  listed?: Prices;
  cachesForAnHour: boolean;
}

/** The fields in which the APIs report counts. The SDK turns a missing one into 0, which is not the same. */
interface RawUsage {
  completion_tokens?: number | null;
  output_tokens?: number | null;
  candidatesTokenCount?: number | null;
  cachedContentTokenCount?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  prompt_cache_hit_tokens?: number | null;
  /** OpenRouter's charge in dollars. With the user's own key at the vendor, the vendor's charge comes on top. */
  cost?: unknown;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
  prompt_tokens_details?: CacheDetails | null;
  input_tokens_details?: CacheDetails | null;
}

interface CacheDetails {
  cached_tokens?: number | null;
  cache_write_tokens?: number | null;
}

/** The counts that the provider really reported, and their cost when both they and the prices are known. */
export function usageOf({ input, output, raw }: Counts, { fixed, listed, cachesForAnHour }: Pricing): Usage {
  const said: RawUsage = raw ?? {};
  const details = said.prompt_tokens_details ?? said.input_tokens_details;
  // No prompt has no tokens: a server that says so does not count.
  const counted = Boolean(input);
  const counts = {
    inputTokens: input,
    outputTokens: output || (said.completion_tokens ?? said.output_tokens ?? said.candidatesTokenCount),
    cacheReadTokens:
      details?.cached_tokens ??
      said.cache_read_input_tokens ??
      said.prompt_cache_hit_tokens ??
      said.cachedContentTokenCount,
    cacheCreationTokens: said.cache_creation_input_tokens ?? details?.cache_write_tokens,
  };
  const usage: Usage = Object.fromEntries(
    Object.entries(counts).filter(([, count]) => typeof count === 'number' && (count > 0 || (counted && count === 0))),
  );
  const at = (prices?: Prices): number | undefined =>
    prices && costOf(usage, cachesForAnHour ? forAnHour(prices) : prices);
  const costUsd = fixed ? at(fixed) : (chargeIn(said) ?? at(listed));
  return costUsd === undefined ? usage : { ...usage, costUsd };
}

function chargeIn({ cost, is_byok, cost_details }: RawUsage): number | undefined {
  if (typeof cost !== 'number' || cost < 0) return undefined;
  return cost + ((is_byok && cost_details?.upstream_inference_cost) || 0);
}

/** Listed prices are for five minutes of cache. An hour costs twice the input price. */
function forAnHour(prices: Prices): Prices {
  return { ...prices, cacheWrite: Math.max(prices.cacheWrite ?? 0, 2 * prices.input) };
}

function costOf(usage: Usage, { input, output, cacheRead = input, cacheWrite = input }: Prices): number | undefined {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheCreationTokens = 0 } = usage;
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheCreationTokens);
  return (fresh * input + cacheReadTokens * cacheRead + cacheCreationTokens * cacheWrite + outputTokens * output) / 1e6;
}
