import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import type { Usage } from '#core/domain/session/model.ts';
import type { Prices } from '#core/workspace/settings/endpoint.ts';

/** The fields in which the APIs report counts. The SDK turns a missing one into 0, which is not the same. */
interface RawUsage {
  completion_tokens?: number | null;
  output_tokens?: number | null;
  candidatesTokenCount?: number | null;
  cachedContentTokenCount?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  prompt_cache_hit_tokens?: number | null;
  prompt_tokens_details?: CacheDetails | null;
  input_tokens_details?: CacheDetails | null;
}

interface CacheDetails {
  cached_tokens?: number | null;
  cache_write_tokens?: number | null;
}

/** The counts that the provider really reported, and their cost when both they and the prices are known. */
export function usageOf({ inputTokens, outputTokens, raw }: LanguageModelV4Usage, prices?: Prices): Usage {
  const said: RawUsage = raw ?? {};
  const details = said.prompt_tokens_details ?? said.input_tokens_details;
  // No prompt has no tokens: a server that says so does not count.
  const counted = Boolean(inputTokens.total);
  const counts = {
    inputTokens: inputTokens.total,
    outputTokens: outputTokens.total || (said.completion_tokens ?? said.output_tokens ?? said.candidatesTokenCount),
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
  const costUsd = prices && costOf(usage, prices);
  return costUsd === undefined ? usage : { ...usage, costUsd };
}

function costOf(usage: Usage, { input, output, cacheRead = input, cacheWrite = input }: Prices): number | undefined {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheCreationTokens = 0 } = usage;
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheCreationTokens);
  return (fresh * input + cacheReadTokens * cacheRead + cacheCreationTokens * cacheWrite + outputTokens * output) / 1e6;
}
