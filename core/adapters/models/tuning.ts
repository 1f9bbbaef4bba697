import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import type { Prices } from '#core/workspace/settings/endpoint.ts';

/** How calls are made, where a request does not say. */
export interface Tuning {
  streaming: boolean;
  /** How many more attempts a passing failure gets. */
  retries: number;
  /** For how long it gets more after those, while nothing of a reply arrives. */
  patienceMs: number;
  /** Whether there is any retry once part of the reply has arrived. Nothing of that part is used. */
  retriesAfterOutput: boolean;
  temperature?: number;
  maxTokens?: number;
  promptCache: boolean;
  promptCacheTtl: '5m' | '1h';
  /** Outranks a provider's own prices. */
  prices?: Prices;
  /** Outranks what is known of the model. */
  contextTokens?: number;
}

export const DEFAULT_TUNING: Tuning = tuningFrom({});

/** Reads the `ARCHMAX_*` variables that apply to any provider. A value that makes no sense is refused by name. */
export function tuningFrom(env: Environment): Tuning {
  function refuse(name: string, expected: string): never {
    throw new SignalboxError('model-settings', `${name} is "${env[name]}", but must be ${expected}.`);
  }
  function amount(name: string): number | undefined {
    if (!env[name]?.trim()) return undefined;
    const value = Number(env[name]);
    return Number.isFinite(value) && value >= 0 ? value : refuse(name, 'a number such as 0.5');
  }
  function count(name: string): number | undefined {
    const text = env[name]?.trim();
    if (!text) return undefined;
    return /^[1-9]\d*$/.test(text) ? Number(text) : refuse(name, 'a whole number above 0');
  }
  const isOn = (name: string): boolean => !/^\s*(0|false|off|no)\s*$/i.test(env[name] ?? '');

  const ttl = env.ARCHMAX_PROMPT_CACHE_TTL?.trim() || '5m';
  const input = amount('ARCHMAX_PRICE_INPUT');
  const output = amount('ARCHMAX_PRICE_OUTPUT');
  const cacheRates = { cacheRead: amount('ARCHMAX_PRICE_CACHE_READ'), cacheWrite: amount('ARCHMAX_PRICE_CACHE_WRITE') };
  return {
    streaming: isOn('ARCHMAX_STREAMING'),
    retries: 3,
    patienceMs: (amount('SIGNALBOX_RETRY_SECONDS') ?? 120) * 1000,
    retriesAfterOutput: true,
    temperature: amount('ARCHMAX_TEMPERATURE'),
    maxTokens: count('ARCHMAX_MAX_TOKENS'),
    promptCache: isOn('ARCHMAX_PROMPT_CACHE'),
    promptCacheTtl: ttl === '5m' || ttl === '1h' ? ttl : refuse('ARCHMAX_PROMPT_CACHE_TTL', '5m or 1h'),
    prices: input === undefined || output === undefined ? undefined : { input, output, ...cacheRates },
    contextTokens: count('SIGNALBOX_CONTEXT_TOKENS'),
  };
}
