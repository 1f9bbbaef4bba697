import type { Usage } from './model.ts';

/** A sum of model calls. A count is absent until some call reports it. */
export interface UsageTotal extends Usage {
  calls: number;
  /** Calls that reported no tokens, and calls with no price. While above zero, the sum is a lower bound. */
  uncounted: number;
  unpriced: number;
}

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheCreationTokens', 'costUsd'] as const;

export const NO_USAGE: UsageTotal = Object.freeze({ calls: 0, uncounted: 0, unpriced: 0 });

export function usageOfCall(usage: Usage): UsageTotal {
  return {
    ...usage,
    calls: 1,
    uncounted: usage.inputTokens === undefined ? 1 : 0,
    unpriced: usage.costUsd === undefined ? 1 : 0,
  };
}

export function addUsage(a: UsageTotal, b: UsageTotal): UsageTotal {
  const sum: UsageTotal = {
    calls: a.calls + b.calls,
    uncounted: a.uncounted + b.uncounted,
    unpriced: a.unpriced + b.unpriced,
  };
  for (const count of COUNTS) {
    if (a[count] !== undefined || b[count] !== undefined) sum[count] = (a[count] ?? 0) + (b[count] ?? 0);
  }
  return sum;
}
