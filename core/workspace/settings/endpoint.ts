import { SignalboxError } from '#core/domain/basics/errors.ts';

/** `compatible` is Chat Completions as other servers speak it. */
export const PROTOCOLS = ['compatible', 'openai-responses', 'openai-chat', 'anthropic', 'gemini'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** US dollars per million tokens. */
export interface Prices {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ModelFacts {
  id: string;
  contextTokens?: number;
  prices?: Prices;
}

/** Where requests go. */
export interface Endpoint {
  protocol: Protocol;
  baseUrl: string;
  apiKey?: string;
  /** Where the user changes the key, to finish "Check …". */
  keySource: string;
  models: readonly ModelFacts[];
}

/** The address of an API as people paste it, in one spelling. `place` names where it was set. */
export function parseBaseUrl(text: string, place: string): string {
  const url = URL.parse(text.trim());
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new SignalboxError('model-settings', `${place} must be an address that starts with http:// or https://.`);
  }
  if (url.username || url.password || url.search) {
    throw new SignalboxError(
      'model-settings',
      `${place} must not hold a user name, password or query. Give the key separately.`,
    );
  }
  return url.origin + url.pathname.replace(/(\/chat\/completions)?\/*$/, '');
}

/** Refuses a key that cannot go in a header, before a library's error could repeat it. */
export function checkKey({ apiKey = '', keySource }: Pick<Endpoint, 'apiKey' | 'keySource'>): void {
  if (/[^ -~]/.test(apiKey)) {
    throw new SignalboxError(
      'authentication',
      `The key holds a line break or a character that keys do not have. Check ${keySource}.`,
    );
  }
}
