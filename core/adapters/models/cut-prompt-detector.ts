import { sharedStart } from '#core/domain/basics/lists.ts';
import type { ModelRequest } from '#core/domain/session/model.ts';

/** No server has a smaller window, so a smaller count is a stand-in, or leaves out cached tokens. */
const SMALLEST_WINDOW = 2048;
/** Ordinary text has about four characters to a token. */
const MOST_CHARACTERS_PER_TOKEN = 5;

/**
 * Notices a server that drops part of a prompt without saying so, as Ollama does past its context length.
 * The sign is a token count that is too small for the prompt, or has not grown with it, from a server whose counts
 * mean something: mocks and some proxies report one figure for everything.
 */
export class CutPromptDetector {
  /** Counts that fitted their prompt. Two different ones show that the server does count. */
  readonly #credible = new Set<number>();
  #last?: { request: ModelRequest; tokens: number };

  /** Whether a server that read `tokens` of this request must have left some of it out. `window` is its own word. */
  wasCut(request: ModelRequest, tokens = 0, window?: number): boolean {
    if (tokens < SMALLEST_WINDOW / 2) return false;
    const counts = window !== undefined || this.#credible.size === 2;
    if (counts && this.#hasStalled(request, tokens, window)) return true;
    this.#last = { request: { ...request, messages: [...request.messages] }, tokens };

    const texts = textsOf(request);
    const characters = texts.reduce((total, text) => total + text.length, 0);
    if (tokens * MOST_CHARACTERS_PER_TOKEN >= characters) {
      if (this.#credible.size < 2) this.#credible.add(tokens);
      return false;
    }
    // A word is at least one token, however well long runs of one character compress.
    return (counts || fillsWindow(tokens)) && wordsIn(texts) > tokens * 1.1;
  }

  /** Whether the request extends the last one, and the count did not follow. */
  #hasStalled({ system, volatile, tools, messages }: ModelRequest, tokens: number, window?: number): boolean {
    if (!this.#last) return false;
    const { request, tokens: before } = this.#last;
    const sameHead = request.system === system && request.volatile === volatile && request.tools === tools;
    if (!sameHead || sharedStart(request.messages, messages) < request.messages.length) return false;
    const added = messages.slice(request.messages.length);
    const words = wordsIn(added.map(({ text }) => text));
    // Chat templates drop earlier reasoning once the user speaks, which also lowers the count.
    const mayShrink = added.some(({ role }) => role === 'user') && messages.some((message) => 'reasoning' in message);
    return tokens < before + words * 0.9 && (!mayShrink || before + words > (window ?? Infinity));
  }
}

/** Windows are multiples of 2,048, and a prompt that was cut to fit ends within a few tokens of one. */
function fillsWindow(tokens: number): boolean {
  return Math.abs(tokens - Math.round(tokens / SMALLEST_WINDOW) * SMALLEST_WINDOW) <= 8;
}

/** Reasoning and the arguments of calls are left out: chat templates differ in what they keep of them. */
function textsOf({ system, volatile = '', tools, messages }: ModelRequest): string[] {
  return [system, volatile, ...tools.map((tool) => tool.description), ...messages.map(({ text }) => text)];
}

function wordsIn(texts: string[]): number {
  const word = /[\p{L}\p{N}]+/gu;
  let count = 0;
  for (const text of texts) while (word.test(text)) count++;
  return count;
}
