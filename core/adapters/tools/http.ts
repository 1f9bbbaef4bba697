import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonValue } from '#core/domain/basics/json-shapes.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { describeFailure, wasNeverSent } from '#core/platform/network.ts';
import { decode } from '#core/platform/storage/files.ts';
import { parseArguments } from './arguments.ts';
import type { OutsideTool, OutsideToolContext, ToolResult } from './tool.ts';

const TIMEOUT_MS = 60_000;
const MAX_BODY_BYTES = 5 * 2 ** 20;
const MAX_REDIRECTS = 5;
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may be a credential, so it stays with the origin that it was written for. */
const PUBLIC_HEADERS = ['accept', 'accept-language', 'content-type', 'user-agent'];
const SHOWN_HEADERS = ['content-type', 'location', 'link', 'etag', 'last-modified', 'retry-after'];

// The method is taken only in capitals, so that a guard on it sees what is sent.
const requestArguments = z.object({
  url: z.string(),
  method: z.enum(METHODS).default('GET'),
  headers: z.record(z.string(), z.coerce.string()).default({}),
  body: jsonValue.optional(),
});

interface Hop {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export const httpRequestTool: OutsideTool = {
  name: HTTP_TOOL,
  description: 'Make one HTTP request. Returns JSON: { status, url, headers, body }.',
  inputSchema: {
    type: 'object',
    properties: {
      url: { type: 'string' },
      method: { type: 'string', enum: [...METHODS] },
      headers: { type: 'object', additionalProperties: { type: 'string' } },
      body: { type: 'string' },
    },
    required: ['url'],
  },
  paths: {},
  repeatable: ({ method }) => isSafe(method ?? 'GET'),
  run,
};

function isSafe(method: unknown): boolean {
  return method === 'GET' || method === 'HEAD';
}

async function run(args: JsonObject, context: OutsideToolContext): Promise<ToolResult> {
  let hop: Hop;
  try {
    hop = firstHop(args);
  } catch (error) {
    return failure(messageOf(error));
  }
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  signal.throwIfAborted();

  for (let redirects = 0; ; redirects++) {
    const { url, ...init } = hop;
    let response: Response;
    try {
      response = await fetch(url, { ...init, redirect: 'manual', signal });
    } catch (error) {
      const what = `${hop.method} ${new URL(url).origin} got no answer: ${describeFailure(error)}`;
      if (!isSafe(hop.method) && !wasNeverSent(error)) throw new SignalboxError('outcome-unknown', what);
      return failure(redirects > 0 ? `The request was received and redirected, but ${what}` : what);
    }
    const location = REDIRECTS.includes(response.status) ? response.headers.get('location') : null;
    if (location === null) return resultOf(response);
    void response.body?.cancel().catch(() => {});

    const target = URL.parse(location, url);
    const stopped = `The request was received and answered with ${response.status}, but the redirect was not followed`;
    if (!target || !isPlainWebUrl(target)) return failure(`${stopped}: it is not to a plain http or https URL.`);
    if (redirects === MAX_REDIRECTS) return failure(`${stopped}: there were more than ${MAX_REDIRECTS}.`);
    hop = nextHop(hop, response.status, target);
    const { body: _body, ...bodiless } = args;
    const judged = { ...(hop.body === undefined ? bodiless : args), url: hop.url };
    const refusal = context.refusalOf(
      hop.method === (args.method ?? 'GET') ? judged : { ...judged, method: hop.method },
    );
    if (refusal !== undefined) return failure(`${stopped} to ${hop.url}. ${refusal}`);
  }
}

/** Throws for whatever `fetch` would refuse to send, which must not pass for a request that got lost. */
function firstHop(args: JsonObject): Hop {
  const { url, method, headers: given, body } = parseArguments(HTTP_TOOL, requestArguments, args);
  const target = URL.parse(url);
  if (!target || !isPlainWebUrl(target))
    throw new Error("'url' must be an http or https URL with no user or password.");
  const headers = new Headers(given);
  const text = body === undefined || typeof body === 'string' ? body || undefined : JSON.stringify(body);
  if (text !== undefined) {
    if (isSafe(method)) throw new Error(`A ${method} request takes no body.`);
    if (Buffer.byteLength(text) > MAX_BODY_BYTES) throw new Error(`The body is over ${MAX_BODY_BYTES} bytes.`);
    if (!headers.has('content-type') && isJson(text)) headers.set('content-type', 'application/json');
  }
  for (const name of ['host', 'content-length', 'transfer-encoding', 'connection', 'keep-alive', 'upgrade', 'expect']) {
    headers.delete(name);
  }
  return { url: target.href, method, headers: Object.fromEntries(headers), body: text };
}

function nextHop(hop: Hop, status: number, target: URL): Hop {
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  const isSameOrigin = target.origin === new URL(hop.url).origin;
  const headers = Object.entries(hop.headers).filter(
    ([name]) => (isSameOrigin || PUBLIC_HEADERS.includes(name)) && !(becomesGet && name.startsWith('content-')),
  );
  return {
    ...hop,
    url: target.href,
    headers: Object.fromEntries(headers),
    ...(becomesGet && { method: 'GET', body: undefined }),
  };
}

async function resultOf(response: Response): Promise<ToolResult> {
  const { status, url } = response;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) throw new Error(`it is over ${MAX_BODY_BYTES} bytes`);
      chunks.push(chunk);
    }
  } catch (error) {
    return failure(`The server answered ${status}, but the body was not read: ${describeFailure(error)}.`);
  }
  const bytes = Buffer.concat(chunks);
  const text = bytes.includes(0) ? `[${size} bytes of binary data]` : decode(bytes);
  const headers = Object.fromEntries([...response.headers].filter(([name]) => SHOWN_HEADERS.includes(name)));
  // A JSON body goes in as it came: parsing it would round long ids.
  const body = headers['content-type']?.includes('json') && isJson(text) ? text : JSON.stringify(text);
  const head = JSON.stringify({ status, url, headers });
  return { text: `${head.slice(0, -1)},"body":${body}}`, ...(status >= 400 && { isError: true }) };
}

function isPlainWebUrl({ protocol, username, password }: URL): boolean {
  return (protocol === 'http:' || protocol === 'https:') && username === '' && password === '';
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function failure(message: string): ToolResult {
  return { text: `Error: ${message}`, isError: true };
}
