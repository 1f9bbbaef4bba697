import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Entry } from '#core/domain/session/events.ts';
import type { Session } from '#core/domain/session/session.ts';
import { networkOf } from '#core/platform/network/network.ts';
import { service } from '#core/platform/scope.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Attributes, type Span, SpanMaker } from './spans.ts';

const GATHER_MS = 1000;
const BATCH_SPANS = 256;
/** Past this, spans are dropped: a collector that is down must not fill the memory. */
const MAX_WAITING_SPANS = 10_000;
const MAX_TEXT_CHARS = 16_000;
const SEND_MS = 10_000;
/** How long a command may be kept from exiting. */
const CLOSING_MS = 3000;
const RETRY_MS = [500, 2000];
const RETRYABLE = [429, 502, 503, 504];

/** Sends a workspace's spans by OTLP, as JSON over HTTP. No session ever waits for it, or fails with it. */
class Exporter implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #maker: SpanMaker;
  readonly #network: ReturnType<typeof networkOf>;
  readonly #waiting: Span[] = [];
  readonly #givenUp = new AbortController();
  #sending?: Promise<void>;

  constructor(workspace: Workspace) {
    const capture = workspace.core.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '';
    this.#workspace = workspace;
    this.#maker = new SpanMaker(/^(true|span_only|span_and_event)$/i.test(capture.trim()));
    this.#network = networkOf(workspace.core);
  }

  /** `entry` has just been committed to `session`. */
  record(session: Session, entry: Entry): void {
    const spans = redacted(this.#workspace, [...this.#maker.spansOf(session, entry)]);
    if (this.#waiting.length < MAX_WAITING_SPANS) this.#waiting.push(...spans);
    else this.#workspace.tell('Some traces were dropped, since the collector does not keep up.');
    this.#sending ??= this.#sendAll();
  }

  async #sendAll(): Promise<void> {
    await sleep(GATHER_MS, undefined, { signal: this.#workspace.closing }).catch(() => {});
    while (this.#waiting.length > 0 && !this.#givenUp.signal.aborted) {
      await this.#send(this.#waiting.splice(0, BATCH_SPANS)).catch((error: unknown) =>
        this.#workspace.tell(`Traces could not be sent to OTEL_EXPORTER_OTLP_ENDPOINT: ${messageOf(error)}`),
      );
    }
    this.#sending = undefined;
  }

  async #send(spans: Span[]): Promise<void> {
    const { env } = this.#workspace.core;
    const url =
      env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() ||
      `${env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim().replace(/\/+$/, '')}/v1/traces`;
    if (!/^https?:\/\//i.test(url)) throw new Error('it must begin with http:// or https://.');
    const headers = {
      ...pairsIn(env.OTEL_EXPORTER_OTLP_TRACES_HEADERS ?? env.OTEL_EXPORTER_OTLP_HEADERS),
      'content-type': 'application/json',
    };
    const resource = {
      'service.name': 'signalbox',
      ...pairsIn(env.OTEL_RESOURCE_ATTRIBUTES),
      ...(env.OTEL_SERVICE_NAME && { 'service.name': env.OTEL_SERVICE_NAME }),
    };
    const scopeSpans = [{ scope: { name: 'signalbox' }, spans: spans.map(encodedSpan) }];
    const body = [
      Buffer.from(JSON.stringify({ resourceSpans: [{ resource: { attributes: encoded(resource) }, scopeSpans }] })),
    ];
    for (const waitMs of [...RETRY_MS, undefined]) {
      const signal = AbortSignal.any([this.#givenUp.signal, AbortSignal.timeout(SEND_MS)]);
      const { statusCode = 0 } = (await this.#network.send(url, { method: 'POST', headers, body, signal })).resume();
      if (statusCode >= 200 && statusCode < 300) return;
      if (waitMs === undefined || !RETRYABLE.includes(statusCode))
        throw new Error(
          `the collector answered ${statusCode}. It must take OTLP as JSON over HTTP, usually on port 4318.`,
        );
      await sleep(waitMs, undefined, { signal });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _timer = setTimeout(() => this.#givenUp.abort(), CLOSING_MS);
    await this.#sending;
  }
}

export const exporterOf = service((workspace: Workspace) => new Exporter(workspace));

/** `a=1,b=x%20y`, as OpenTelemetry's variables write a mapping. */
function pairsIn(text = ''): Record<string, string> {
  const pairs = [...text.matchAll(/([^,=]+)=([^,]*)/g)];
  return Object.fromEntries(pairs.map(([, name = '', value = '']) => [name.trim(), decodeURIComponent(value.trim())]));
}

function encodedSpan({ start, end, isClient, attributes, error, ...names }: Span): object {
  const nanoseconds = (ms: number): string => `${Math.round(ms)}000000`;
  return {
    ...names,
    kind: isClient ? 3 : 1,
    startTimeUnixNano: nanoseconds(start),
    endTimeUnixNano: nanoseconds(end),
    attributes: encoded({ ...attributes, 'error.type': error }),
    status: { code: error === undefined ? 0 : 2 },
  };
}

function encoded(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]): object | [] => {
    if (value === undefined) return [];
    if (typeof value === 'string')
      return { key, value: { stringValue: value.slice(0, MAX_TEXT_CHARS).toWellFormed() } };
    if (typeof value === 'boolean') return { key, value: { boolValue: value } };
    return { key, value: key.endsWith('_tokens') ? { intValue: `${value}` } : { doubleValue: value } };
  });
}
