import { AsyncLocalStorage } from 'node:async_hooks';
import { ReadableStream } from 'node:stream/web';
import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { ModelRequest } from '#core/domain/session/model.ts';
import type { Connection, Dialect } from './dialect.ts';
import { withIntegersMarked, withIntegersRestored } from './exact-integers.ts';
import { post } from './post.ts';

/** Carries a server's plain JSON answer out of `doStream`, so that `doGenerate` can read it. */
class NotStreamed extends Error {
  readonly answer: Response;

  constructor(answer: Response) {
    super('The answer is not a stream.');
    this.answer = answer;
  }
}

type Fetch = (url: string, init: RequestInit) => Promise<Response>;
const fetchOfCall = new AsyncLocalStorage<Fetch>();

/** A provider is costly to make, so calls share it and each brings its own `fetch`. */
const sharedFetch = ((url, init) => fetchOfCall.getStore()!(url, init)) satisfies Fetch as typeof fetch;

/** An API as the AI SDK's provider for it speaks it. `optionsOf` gives the prompt, the tools and what else is its own. */
export function sdkDialect(
  { core, baseUrl, apiKey, streaming }: Connection,
  create: (settings: { baseURL: string; apiKey: string; fetch: typeof fetch }) => LanguageModelV4,
  optionsOf: (request: ModelRequest) => LanguageModelV4CallOptions,
): Dialect {
  // An empty key, unlike an absent one, keeps the SDK from taking another from the process's environment.
  const sdk = create({ baseURL: baseUrl, apiKey, fetch: sharedFetch });

  return async (request, draft, signal) => {
    const options: LanguageModelV4CallOptions = {
      temperature: request.temperature,
      maxOutputTokens: request.maxTokens,
      reasoning: request.reasoning as LanguageModelV4CallOptions['reasoning'],
      abortSignal: signal,
      ...optionsOf(request),
    };
    const send: Fetch = async (url, init) => {
      const headers = init.headers as Record<string, string>;
      const { isWhole, pieces } = await post(core, url, { headers, body: [Buffer.from(init.body as string)], signal });
      // All that the SDK reads of a successful answer. A real `Response` is costly to make.
      const answer = {
        ok: true,
        status: 200,
        headers: new Headers(),
        body: ReadableStream.from(withIntegersMarked(pieces)),
      } as Response;
      if (streaming && isWhole) throw new NotStreamed(answer);
      return answer;
    };
    const generate = async (fetch: Fetch): Promise<void> => {
      draft.addWhole(await fetchOfCall.run(fetch, () => sdk.doGenerate(options)));
    };
    const stream = async (): Promise<void> => {
      const answer = await fetchOfCall.run(send, () => sdk.doStream(options));
      for await (const part of answer.stream) draft.add(part);
    };

    try {
      await (streaming ? stream() : generate(send));
    } catch (error) {
      if (!(error instanceof NotStreamed)) throw error;
      await generate(() => Promise.resolve(error.answer));
    }
    for (const call of draft.calls) call.input = withIntegersRestored(call.input);
  };
}
