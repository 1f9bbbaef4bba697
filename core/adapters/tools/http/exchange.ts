import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { isBelow } from '#core/domain/resources/urls.ts';
import { NetworkError, retryAfterMs } from '#core/platform/network/failures.ts';
import { USUAL_HEADERS } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { SignInNeeded } from '../../oauth/account.ts';
import { type FileToolResult, type OutsideToolContext, toolFailure } from '../tool.ts';
import type { ApiConnection, Credential } from './connection.ts';
import { resultOf } from './result.ts';

const TIMEOUT_MS = 60_000;
const TRANSFER_TIMEOUT_MS = 600_000;
const MAX_REDIRECTS = 5;
const MAX_ATTEMPTS = 4;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 60_000;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may be a credential, so it stays with the origin that it was written for. */
const PUBLIC_HEADERS = ['accept', 'accept-language', 'content-type', 'user-agent'];

interface Hop {
  url: URL;
  method: string;
  /** In lower case. */
  headers: Record<string, string>;
  body?: Uint8Array;
}

export interface HttpCall extends Hop {
  connection?: ApiConnection;
  /** A normalised path. */
  saveTo?: string;
  /** It moves a file, and gets more time. */
  isTransfer?: boolean;
  /** The call as arguments of `http_request`, from which those of a redirect are made for the kernel to judge. */
  args?: JsonObject;
}

type Context = Omit<OutsideToolContext, 'files'>;

export function isSafe(method: unknown): boolean {
  return method === 'GET' || method === 'HEAD';
}

export function isPlainWebUrl({ protocol, username, password }: URL): boolean {
  return (protocol === 'http:' || protocol === 'https:') && username === '' && password === '';
}

/** Makes a request and follows its redirects. It resolves and throws as `OutsideTool.run` does. */
export async function exchange(workspace: Workspace, call: HttpCall, context: Context): Promise<FileToolResult> {
  const { connection } = call;
  const keyHeader = connection?.table.idempotency_header?.toLowerCase();
  const idempotency = keyHeader && !isSafe(call.method) ? context.idempotency : undefined;
  let hop: Hop = { ...call, headers: { ...(idempotency && { [keyHeader!]: idempotency.key }), ...call.headers } };

  for (let redirects = 0; ; redirects++) {
    const through = connection && isBelow(connection.table.url, hop.url) ? connection : undefined;
    const timeoutMs = call.isTransfer ? TRANSFER_TIMEOUT_MS : TIMEOUT_MS;
    let response: IncomingMessage;
    try {
      const sending = { workspace, connection: through, signal: context.signal, timeoutMs };
      response = await sendPatiently(hop, sending, through && !isSafe(hop.method) ? idempotency : undefined);
    } catch (error) {
      const isOpen = ['outcome-unknown', 'needs-checking'].includes(codeOf(error) ?? '');
      // After a redirect the request has been received, so a sign-in must not lead to its being made again.
      if (isOpen || (error instanceof SignInNeeded && (redirects === 0 || isSafe(call.method)))) throw error;
      return toolFailure(`${redirects > 0 ? 'The request was received and redirected, but ' : ''}${messageOf(error)}`);
    }
    const {
      statusCode: status = 0,
      headers: { location },
    } = response;
    if (location === undefined || !REDIRECTS.includes(status)) return resultOf(response, hop.url.href, call.saveTo);
    response.destroy();

    const target = URL.parse(location, hop.url);
    const stopped = `The request was received and answered with ${status}, but the redirect was not followed`;
    if (!target || !isPlainWebUrl(target)) return toolFailure(`${stopped}: it is not to a plain http or https URL.`);
    if (redirects === MAX_REDIRECTS) return toolFailure(`${stopped}: there were more than ${MAX_REDIRECTS}.`);
    // A server that repeats the query repeats the key.
    const keyName = connection?.table.query;
    if (keyName && target.searchParams.has(keyName)) target.searchParams.delete(keyName);
    hop = nextHop(hop, status, target);
    const refusal = refusalOfRedirect(call, hop, context);
    if (refusal !== undefined) return toolFailure(`${stopped} to ${hop.url.href}. ${refusal}`);
  }
}

/** Outside the connection a redirect is a request with no credential, and needs a grant of its own. */
function refusalOfRedirect(
  { args, connection }: HttpCall,
  { url, method, body }: Hop,
  context: Context,
): string | undefined {
  const isInside = connection && isBelow(connection.table.url, url);
  if (isInside && !args) return undefined;
  const dropped = [...(isInside ? [] : ['connection']), ...(body ? [] : ['body', 'body_file', 'form', 'files'])];
  const kept = Object.entries(args ?? {}).filter(([name]) => !dropped.includes(name));
  return context.refusalOf({ ...Object.fromEntries(kept), url: url.href, method });
}

function nextHop(hop: Hop, status: number, url: URL): Hop {
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  const headers = Object.entries(hop.headers).filter(
    ([name]) =>
      (url.origin === hop.url.origin || PUBLIC_HEADERS.includes(name)) && !(becomesGet && name.startsWith('content-')),
  );
  return { ...hop, url, headers: Object.fromEntries(headers), ...(becomesGet && { method: 'GET', body: undefined }) };
}

interface Sending {
  workspace: Workspace;
  connection?: ApiConnection;
  signal: AbortSignal;
  timeoutMs: number;
}

/** Sends again only what cannot take effect twice: a request that is safe, or that carries an idempotency key. */
async function sendPatiently(hop: Hop, sending: Sending, keyed: Context['idempotency']): Promise<IncomingMessage> {
  const what = `${hop.method} ${hop.url.origin}`;
  let isInDoubt = keyed?.wasTried ?? false;
  for (let attempt = 1; ; attempt++) {
    const outcome = await sendSignedIn(hop, sending).catch((error: unknown) => {
      if (error instanceof NetworkError) return error;
      if (!isInDoubt) throw error;
      throw new SignalboxError('needs-checking', `${what} could not be tried again. ${messageOf(error)}`);
    });
    const response = outcome instanceof NetworkError ? undefined : outcome;
    const status = response?.statusCode ?? 0;
    const isLost = outcome instanceof NetworkError ? outcome.mayHaveArrived : status === 502 || status === 504;
    const askedMs = retryAfterMs(response?.headers['retry-after']);
    const isBusy = status === 429 || (status === 503 && askedMs !== undefined);
    isInDoubt ||= isLost && keyed !== undefined;
    // 409 says that the first attempt is still at work. None of these says what came of it.
    const isUnsettled = isInDoubt && (!response || [401, 409, 429].includes(status) || status > 500);
    const pauseMs = askedMs ?? FIRST_PAUSE_MS * 4 ** (attempt - 1);
    const mayRepeat = attempt < MAX_ATTEMPTS && pauseMs <= MAX_PAUSE_MS && !sending.signal.aborted;
    if (mayRepeat && (isUnsettled || (isBusy && (keyed || isSafe(hop.method))))) {
      response?.destroy();
      await sleep(pauseMs, undefined, { signal: sending.signal }).catch(() => {});
      continue;
    }
    if (response && !isUnsettled) return response;
    response?.destroy();
    const message = `${what} got no answer: ${response ? `HTTP ${status}` : messageOf(outcome)}.`;
    if (isUnsettled) throw new SignalboxError('needs-checking', message);
    throw new SignalboxError(isLost && !isSafe(hop.method) ? 'outcome-unknown' : 'no-answer', message);
  }
}

/** A token that is turned away is renewed once. */
async function sendSignedIn(hop: Hop, sending: Sending): Promise<IncomingMessage> {
  const { connection } = sending;
  const credential = await connection?.credential();
  const response = await send(hop, sending, credential);
  if (response.statusCode !== 401 || !credential?.token) return response;
  response.destroy();
  return send(hop, sending, await connection?.credential(credential.token));
}

function send(hop: Hop, sending: Sending, { headers: signature, query }: Credential = {}): Promise<IncomingMessage> {
  const { workspace, connection, timeoutMs } = sending;
  const url = new URL(hop.url);
  if (query) {
    if (url.searchParams.has(query[0])) url.searchParams.delete(query[0]);
    url.search += `${url.search && '&'}${encodeURIComponent(query[0])}=${query[1]}`;
  }
  const fixed = connection?.table.headers && Object.fromEntries(new Headers(connection.table.headers));
  return networkOf(workspace.core).send(url, {
    method: hop.method,
    headers: { ...USUAL_HEADERS, ...hop.headers, ...fixed, ...signature },
    body: hop.body && [hop.body],
    signal: AbortSignal.any([sending.signal, AbortSignal.timeout(timeoutMs)]),
  });
}
