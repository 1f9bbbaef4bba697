import { codeOf, messageOf, orNothing, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { abridged } from '#core/domain/basics/text.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import type { ModelFailureCode } from '#core/domain/session/model.ts';
import { redactor } from '#core/platform/masks.ts';
import { retryAfterMs, TRUST_ADVICE } from '#core/platform/network/failures.ts';
import type { Endpoint } from '#core/workspace/settings/endpoint.ts';
import { HttpFailure, SILENCE_LIMIT_MS } from './http.ts';
import { EndlessReply, StreamFailure } from './reply-draft.ts';

/** A failed call in plain words. */
export class ModelFailure extends SignalboxError {
  /** Whether the same request may succeed a little later. */
  readonly retryable: boolean;
  /** How long the server asked to be left alone. */
  readonly retryAfterMs?: number;
  /** Whether the provider has too much to do, so that other calls would fail as well. */
  readonly busy: boolean;

  constructor(code: ModelFailureCode, message: string, retry?: { afterMs?: number; busy?: boolean }) {
    super(code, message);
    this.retryable = retry !== undefined;
    this.retryAfterMs = retry?.afterMs;
    this.busy = retry?.busy ?? false;
  }

  /** Whether the model would take the request without its images. */
  get refusesImages(): boolean {
    return NO_IMAGES.test(this.message);
  }

  /** Whether it would take the request without its earlier thinking. */
  get refusesThinking(): boolean {
    return /bound to a different conversation|signature.? in .?thinking|thinking.? blocks .* cannot be modified/i.test(
      this.message,
    );
  }

  /** The model's window, when a refusal for length names it. */
  get contextTokens(): number | undefined {
    const named = /(?:context (?:length|size|window) (?:is |of |\()|tokens > )(\d{4,})/i.exec(this.message);
    return this.code === 'context-overflow' && named ? Number(named[1]) : undefined;
  }
}

const QUOTA =
  /insufficient[_ ](quota|credits?|balance|funds)|credit balance|billing_|usage[_ ]limit|PerDay|out of credits/i;
const BAD_KEY = /API[_ ]key[_ ](not valid|invalid|expired)|invalid[_ ]api[_ ]key|authentication_error/i;
const OVERFLOW =
  /context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|too many (input )?tokens|exceeds the maximum (number of tokens|allowed input)|maximum (model|prompt) length|reduce the length of the messages|token limit exceeded|exceeded model token limit|range of input length/i;
/** OpenAI's 429 for a single request above the account's limit for a minute, which no wait will help. */
const NEVER_FITS = /request too large for/i;
const NO_IMAGES =
  /image\w*( input)? (is |are )?(not |only |un)supported|support (image|vision|multimodal)|not a multimodal|required for image input|unknown variant .image_url/i;
const NO_TOOLS = /not support (tool|function)|support tool use|enable-auto-tool-choice|--jinja/i;

/** What a failure inside a stream would have been as an HTTP status, when it gives none. */
const STREAM_STATUSES: [RegExp, number][] = [
  [/rate[_ ]limit|RESOURCE_EXHAUSTED/i, 429],
  [/invalid_(request|prompt)|INVALID_ARGUMENT/i, 400],
];

/** Explains whatever a call threw. The result never holds the key, even if the server repeated it. */
export function explainFailure(error: unknown, endpoint: Endpoint): ModelFailure {
  if (error instanceof ModelFailure) return error;
  const causes = causesOf(error);
  const endless = causes.find((cause) => cause instanceof EndlessReply);
  if (endless) {
    return new ModelFailure(
      'provider-error',
      `The reply from ${endpoint.baseUrl} did not end, and was stopped at ${endless.message}. Set an output limit with ARCHMAX_MAX_TOKENS, or choose another model.`,
    );
  }
  const http = causes.find((cause) => cause instanceof HttpFailure);
  if (http) return explainAnswer(endpoint, http.status, http.body, http.headers);
  const fault = causes.map(codeOf).findLast((code) => code !== undefined);
  if (fault === 'network-settings') return new ModelFailure('provider-error', messageOf(causes.at(-1)));
  if (fault) return explainConnection(endpoint, fault);

  const reported = error instanceof StreamFailure ? error.cause : error;
  if (/without a finish reason/.test(messageOf(reported))) return cutShort(endpoint);
  const body = reportedBody(reported);
  if (body === undefined) {
    const cause = quote(endpoint, messageOf(causes.at(-1)));
    return new ModelFailure(
      'provider-error',
      `The answer from ${endpoint.baseUrl} could not be read${cause}. Check that the address is that of the API.`,
    );
  }
  const status =
    /"(?:code|status|statusCode)": ?"?([45]\d\d)\b/.exec(body)?.[1] ??
    STREAM_STATUSES.find(([sign]) => sign.test(body))?.[1];
  return explainAnswer(endpoint, Number(status ?? 500), body, {});
}

export function cutShort({ baseUrl }: Endpoint): ModelFailure {
  return new ModelFailure(
    'transient',
    `The connection to ${baseUrl} broke before the reply was complete. Try again.`,
    {},
  );
}

export function promptCutShort({ baseUrl }: Endpoint, readTokens: number, contextTokens?: number): ModelFailure {
  const window = contextTokens ? ` with a window of ${contextTokens}` : '';
  return new ModelFailure(
    'prompt-cut-short',
    `The server at ${baseUrl} is cutting the prompt short: it read only ${readTokens} tokens${window}, so the model missed part of the conversation. Raise the server's context length to 16,384 or more (in Ollama, OLLAMA_CONTEXT_LENGTH).`,
  );
}

function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause instanceof Error ? [error, ...causesOf(error.cause)] : [error];
}

/** The failure that a server reported under a status of success, as JSON. */
function reportedBody(reported: unknown): string | undefined {
  if (!(reported instanceof Error)) return JSON.stringify(reported);
  const { responseBody, data, value } = reported as { responseBody?: string; data?: unknown; value?: unknown };
  const body = responseBody ?? JSON.stringify(data ?? value);
  return /"error": ?["{]|"type": ?"\w*error"/.test(body) ? body : undefined;
}

function explainAnswer(
  endpoint: Endpoint,
  status: number,
  body: string,
  headers: HttpFailure['headers'],
): ModelFailure {
  const { baseUrl, keySource, apiKey } = endpoint;
  const said = quote(endpoint, messageIn(body));
  const afterMs = delayAskedFor(headers, body);
  // OpenRouter answers 402 with a time when calls that are still running have reserved the credit.
  const isLimited = (status === 429 && !NEVER_FITS.test(body)) || (status === 402 && 'retry-after' in headers);
  const retry = { afterMs, busy: isLimited || status === 503 || status === 529 || /overloaded/i.test(body) };
  const isUnpaid = status === 402 ? !isLimited : (status < 500 && QUOTA.test(body)) || /insufficient_quota/.test(body);

  if (isUnpaid) {
    return new ModelFailure(
      'quota',
      `The account at ${baseUrl} is out of credit or over its limit${said}. Check its plan and billing.`,
    );
  }
  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    const problem = apiKey ? 'refused the key' : 'needs a key';
    return new ModelFailure('authentication', `${baseUrl} ${problem} (HTTP ${status})${said}. Check ${keySource}.`);
  }
  if (isLimited) {
    const when = afterMs ? `in ${Math.ceil(afterMs / 1000)} s` : 'later';
    return new ModelFailure(
      'rate-limit',
      `${baseUrl} is limiting the rate of requests (HTTP ${status})${said}. Try again ${when}.`,
      retry,
    );
  }
  if (status === 413 || status === 429 || OVERFLOW.test(body)) {
    return new ModelFailure(
      'context-overflow',
      `The conversation does not fit the model at ${baseUrl}${said}. Use a larger context window, or give its size in Settings or SIGNALBOX_CONTEXT_TOKENS so that older messages are summarised in time.`,
    );
  }
  if (NO_TOOLS.test(body)) {
    return new ModelFailure(
      'provider-error',
      `The model at ${baseUrl} cannot call tools${said}. Choose one that can, or turn tool calling on in the server.`,
    );
  }
  if (status === 408 || (status >= 500 && status !== 501 && !NO_IMAGES.test(body))) {
    return new ModelFailure(
      'transient',
      `${baseUrl} is having trouble (HTTP ${status})${said}. Try again later.`,
      retry,
    );
  }
  const refused = new ModelFailure('provider-error', `${baseUrl} ${refusal(endpoint, status, said, headers)}`);
  return Object.assign(refused, { isPermanent: status === 400 || status === 422 });
}

function refusal(endpoint: Endpoint, status: number, said: string, headers: HttpFailure['headers']): string {
  const checkAddress = 'Check the address, which usually ends in /v1.';
  if (status < 300) return `answered with a web page, not an API. ${checkAddress}`;
  if (status < 400)
    return `redirects to another address${quote(endpoint, headers.location ?? '')}. A key is never sent on, so set that address instead.`;
  if (status !== 404 && status !== 405) return `refused the request (HTTP ${status})${said}.`;
  if (/model/i.test(said)) return `does not have that model${said}. Check the model's id.`;
  return `has no such API (HTTP ${status}). ${checkAddress}`;
}

function explainConnection(endpoint: Endpoint, fault: string): ModelFailure {
  const { baseUrl } = endpoint;
  const unreachable = (why: string, retry?: object): ModelFailure =>
    new ModelFailure('transient', `Cannot reach ${baseUrl}: ${why}.`, retry);
  if (fault === 'ECONNRESET' || fault === 'EPIPE') return cutShort(endpoint);
  if (fault === 'SILENCE') return unreachable(`it sent nothing for ${SILENCE_LIMIT_MS / 60_000} minutes`);
  if (fault === 'ECONNREFUSED') {
    return unreachable(
      'nothing is listening there. Start the server, or check the address',
      isLoopback(baseUrl) ? undefined : {},
    );
  }
  if (fault === 'ENOTFOUND' || fault === 'EAI_AGAIN')
    return unreachable('its name was not found. Check the address and the network', {});
  if (fault === 'EPROTO' || fault.startsWith('ERR_SSL'))
    return unreachable('it does not speak HTTPS. Check whether the address should start with http://');
  if (/CERT|SIGNATURE/.test(fault)) {
    return unreachable(`its certificate is not trusted (${fault}). ${TRUST_ADVICE}`);
  }
  return unreachable(`the connection failed (${fault}). Check the network and any proxy`, {});
}

/** The sentence in an error body, wherever this server puts it. A web page has none. */
function messageIn(body: string): string {
  const find = (value: unknown): string => {
    if (Array.isArray(value)) return find(value[0]);
    if (!isObject(value)) return typeof value === 'string' ? value : '';
    // OpenRouter's own message only says that the vendor failed.
    const raw = isObject(value.metadata) ? value.metadata.raw : undefined;
    const vendors = typeof raw === 'string' ? messageIn(raw) : find(raw);
    return vendors || find(value.error ?? value.message ?? value.detail ?? value.msg ?? value.response);
  };
  return orNothing(() => find(JSON.parse(body))) ?? (body.trimStart().startsWith('<') ? '' : body);
}

/** `: "…"` with a server's own words on one line, or nothing. */
function quote({ apiKey = '' }: Endpoint, text: string): string {
  const line = redactor([apiKey])(text)
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/\.$/, '');
  return line && `: "${abridged(line, 300)}"`;
}

function delayAskedFor(headers: HttpFailure['headers'], body: string): number | undefined {
  const exact = Number(headers['retry-after-ms']);
  // Gemini puts the delay in the body.
  return exact >= 0 ? exact : retryAfterMs(headers['retry-after'] ?? /"retryDelay": ?"([\d.]+)s"/.exec(body)?.[1]);
}
