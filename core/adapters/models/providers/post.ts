import type { Core } from '#core/workspace/core.ts';
import { sendToModel, HttpFailure } from '../http.ts';
import { EndlessReply } from '../reply-draft.ts';

/** A stream spends some 250 bytes on each token. */
const ANSWER_LIMIT_MB = 64;

export interface Answer {
  /** One JSON document, and not a stream of events. Judged by content, since servers label streams in many ways. */
  isWhole: boolean;
  /** Read from the connection only as they are taken, so that a fast server cannot keep the thread. */
  pieces: AsyncIterable<Buffer>;
}

/** Sends a request, and gives a successful answer as soon as it begins. */
export async function post(
  core: Core,
  url: string,
  request: { headers: Record<string, string>; body: Uint8Array[]; signal?: AbortSignal },
): Promise<Answer> {
  const response = await sendToModel(core, url, request);
  const rest: AsyncIterator<Buffer> = response[Symbol.asyncIterator]();
  let next = await rest.next();
  // A router sends blank lines to keep the connection open while the model works.
  while (!next.done && next.value.length < 64 && !next.value.toString().trim()) next = await rest.next();
  const start = next.done ? '' : next.value.toString('utf8', 0, 1024).trimStart();
  if (start.startsWith('<')) {
    await rest.return?.();
    throw new HttpFailure(response, start);
  }

  async function* pieces(): AsyncGenerator<Buffer> {
    try {
      for (let bytes = 0; !next.done; next = await rest.next()) {
        bytes += next.value.length;
        if (bytes > ANSWER_LIMIT_MB * 2 ** 20) throw new EndlessReply(`${ANSWER_LIMIT_MB} MB`);
        yield next.value;
      }
    } finally {
      await rest.return?.();
    }
  }
  return { isWhole: start.startsWith('{'), pieces: pieces() };
}
