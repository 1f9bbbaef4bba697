import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { isObject, parseJson } from '#core/domain/basics/json.ts';

// The SDK rounds long integers as it parses a message. So a result that is only structured gets its text before that.

export function withResultText(json: string): string {
  if (!json.includes('"structuredContent"')) return json;
  try {
    const message = parseJson(json);
    const result = isObject(message) && message.result;
    if (!isObject(result) || (Array.isArray(result.content) && result.content.length > 0)) return json;
    if (result.structuredContent) result.content = [{ type: 'text', text: JSON.stringify(result.structuredContent) }];
    return JSON.stringify(message);
  } catch {
    return json;
  }
}

/** `withResultText` for a server's answers over HTTP, which are JSON or a stream of events. */
export function withResultTexts(fetchFrom: FetchLike): FetchLike {
  return async (url, init) => {
    const response = await fetchFrom(url, init);
    if (response.status !== 200 || !response.body) return response;
    const isStream = response.headers.get('content-type')?.includes('event-stream');
    let held = '';
    const rewriting = new TransformStream<string, string>({
      transform(piece, out) {
        const end = isStream ? piece.lastIndexOf('\n') + 1 : 0;
        if (end > 0) out.enqueue((held + piece.slice(0, end)).replace(/(?<=^data:)[^\r\n]+/gm, withResultText));
        held = end > 0 ? piece.slice(end) : held + piece;
      },
      flush: (out) => out.enqueue(withResultText(held)),
    });
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(rewriting);
    return new Response(text.pipeThrough(new TextEncoderStream()), response);
  };
}
