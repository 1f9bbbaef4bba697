import { AsyncLocalStorage } from 'node:async_hooks';
import type { IncomingMessage } from 'node:http';
import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { Core } from '#core/workspace/core.ts';
import { HttpFailure, readText, sendToModel } from './http.ts';
import type { ReplyDraft } from './reply-draft.ts';

const REPLY_LIMIT_BYTES = 128 * 1024 * 1024;

/** One call, as the AI SDK is to make it. */
export interface ProviderCall {
  options: LanguageModelV4CallOptions;
  /** Turns the body that the SDK wrote into the one to send. */
  completeBody?: (body: string) => Uint8Array[];
}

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

/** The `fetch` that every provider is given. A provider is costly to make, so calls share it and each brings its own. */
export const providerFetch = ((url, init) => fetchOfCall.getStore()!(url, init)) satisfies Fetch as typeof fetch;

/** Makes one attempt at a call, and writes what comes back into `draft`. */
export async function exchange(
  core: Core,
  sdk: LanguageModelV4,
  { options, completeBody }: ProviderCall,
  streaming: boolean,
  draft: ReplyDraft,
): Promise<void> {
  const send: Fetch = async (url, init) => {
    const response = await sendToModel(core, url, {
      headers: init.headers as Record<string, string>,
      body: completeBody?.(init.body as string) ?? [Buffer.from(init.body as string)],
      signal: options.abortSignal,
    });
    // Judged by content, since servers label streams in many ways.
    const start = (await peek(response)).trimStart();
    if (start.startsWith('<')) throw new HttpFailure(response, await readText(response, 0));
    // All that the SDK reads of a successful answer. A real `Response` is costly to make.
    const answer = { ok: true, status: 200, headers: new Headers(), body: bodyOf(response) } as Response;
    if (streaming && start.startsWith('{')) throw new NotStreamed(answer);
    return answer;
  };
  const generate = async (fetch: Fetch): Promise<void> => {
    draft.addWhole(await fetchOfCall.run(fetch, () => sdk.doGenerate(options)));
  };

  if (!streaming) return generate(send);
  try {
    const { stream } = await fetchOfCall.run(send, () => sdk.doStream(options));
    for await (const part of stream) draft.add(part);
  } catch (error) {
    if (!(error instanceof NotStreamed)) throw error;
    await generate(() => Promise.resolve(error.answer));
  }
}

/** The first characters of an answer, which stay to be read. */
function peek(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    response.on('error', reject).on('end', () => resolve(''));
    response.once('data', (first: Buffer) => {
      response.pause().unshift(first);
      resolve(first.toString('utf8', 0, 32));
    });
  });
}

function bodyOf(response: IncomingMessage): ReadableStream<Uint8Array> {
  let bytes = 0;
  return new ReadableStream({
    start(controller) {
      if (response.readableEnded) return controller.close();
      response.on('error', (error) => controller.error(error)).on('end', () => controller.close());
      response.resume().on('data', (piece: Buffer) => {
        bytes += piece.length;
        if (bytes <= REPLY_LIMIT_BYTES) controller.enqueue(piece);
        else response.destroy(new Error('its reply is longer than 128 MB'));
      });
    },
    cancel() {
      response.removeAllListeners('data').removeAllListeners('end').destroy();
    },
  });
}
