import { createHash } from 'node:crypto';

// Anthropic's rules for a five-minute cache, with prices as multiples of the input price.
const WRITE_PRICE = 1.25;
const READ_PRICE = 0.1;
const LIFETIME_MS = 300_000;
const LOOKBACK_BLOCKS = 20;
const LEAST_TOKENS = 1024;
const CHARS_PER_TOKEN = 4;

type Block = { cache_control?: unknown };

/** A request to Anthropic, or to a router that speaks Chat Completions in front of it. */
export interface PricedRequest {
  tools?: Block[];
  system?: Block[];
  messages: { role: string; content: string | Block[] | null; tool_calls?: Block[] }[];
}

export class PromptCache {
  readonly #expiries = new Map<string, number>();

  /** The request's tokens, and what they cost, in tokens at the input price. */
  charge({ tools = [], system = [], messages }: PricedRequest, nowMs: number): { tokens: number; cost: number } {
    const blocks = [...tools, ...system];
    for (const { content, tool_calls = [] } of messages) {
      blocks.push(...(typeof content === 'string' ? [{ type: 'text', text: content } as Block] : (content ?? [])));
      blocks.push(...tool_calls);
    }
    const digest = createHash('sha1');
    let tokens = 0;
    const prefixes = blocks.map(({ cache_control, ...block }) => {
      const text = JSON.stringify(block);
      tokens += text.length / CHARS_PER_TOKEN;
      return { key: digest.update(text).copy().digest('hex'), tokens, isMarked: Boolean(cache_control) };
    });

    const marks = [...prefixes.keys()].filter((at) => prefixes[at]!.isMarked && prefixes[at]!.tokens >= LEAST_TOKENS);
    const hit = marks
      .flatMap((at) => prefixes.slice(Math.max(0, at - LOOKBACK_BLOCKS + 1), at + 1))
      .findLast(({ key }) => (this.#expiries.get(key) ?? 0) > nowMs);
    for (const { key } of [...marks.map((at) => prefixes[at]!), ...(hit ? [hit] : [])]) {
      this.#expiries.set(key, nowMs + LIFETIME_MS);
    }
    const read = hit?.tokens ?? 0;
    const written = (prefixes[marks.at(-1) ?? -1]?.tokens ?? 0) - read;
    return { tokens, cost: read * READ_PRICE + written * WRITE_PRICE + (tokens - read - written) };
  }
}
