import type { IncomingMessage } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import manifest from '../../../package.json' with { type: 'json' };
import type { Network } from './network.ts';

export const USUAL_HEADERS: Readonly<Record<string, string>> = {
  accept: '*/*',
  'accept-encoding': 'gzip, br',
  'user-agent': `Signalbox/${manifest.version}`,
};

/** An answer's body, with any compression for transport undone. */
export function bodyOf(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  // The answer to a HEAD names the encoding of a body that it does not have.
  const isEmpty = response.complete && response.readableLength === 0;
  if (isEmpty || !/^(x-gzip|gzip|deflate|br)$/.test(encoding)) return response;
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {});
}

/** For libraries that take a `fetch`. It follows no redirect, and has no time limit but the caller's signal. */
export function fetchThrough(network: Network): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, { method = 'GET', headers: given, body: content, signal } = {}) => {
    const headers = { ...USUAL_HEADERS, ...Object.fromEntries(new Headers(given)) };
    const body = content ? [await new Response(content).bytes()] : undefined;
    const response = await network.send(url, { method, headers, body, signal: signal ?? undefined });
    const { statusCode: status = 0, headersDistinct } = response;
    const lines = Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(', ')]);
    const isEmpty = [204, 205, 304].includes(status);
    if (isEmpty) response.resume();
    const stream = isEmpty ? null : (Readable.toWeb(bodyOf(response)) as ReadableStream);
    return new Response(stream, { status, headers: Object.fromEntries(lines) });
  };
}
