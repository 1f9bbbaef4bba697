import { setTimeout as sleep } from 'node:timers/promises';
import type { Model, ModelLimits, ModelReply, ModelRequest, ReplyOptions } from '#core/domain/session/model.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Core } from '#core/workspace/core.ts';
import { checkKey, type Endpoint, type ModelFacts, type Protocol } from '#core/workspace/settings/endpoint.ts';
import { type PublishedFacts, publishedFacts, USUAL_IMAGE_LIMITS } from './catalogue.ts';
import { exchange, providerFetch } from './exchange.ts';
import { cutShort, explainFailure, ModelFailure } from './failures.ts';
import { hasImages, withImagesLoaded } from './images.ts';
import { PromptWatch } from './prompt-watch.ts';
import type { Connection, Dialect } from './providers/dialect.ts';
import { ReplyDraft } from './reply-draft.ts';
import type { Tuning } from './tuning.ts';
import { usageOf } from './usage.ts';

const FIRST_BACKOFF_MS = 400;
/** A server that asks for a longer wait is reported instead. */
const LONGEST_WAIT_MS = 120_000;

/** Each provider's package is loaded only when it is used. */
const DIALECTS: Record<Protocol, (connection: Connection) => Promise<Dialect>> = {
  compatible: async (connection) => (await import('./providers/compatible.ts')).connect(connection),
  'openai-responses': async (connection) => (await import('./providers/openai.ts')).connect(connection, 'responses'),
  'openai-chat': async (connection) => (await import('./providers/openai.ts')).connect(connection, 'chat'),
  anthropic: async (connection) => (await import('./providers/anthropic.ts')).connect(connection),
  gemini: async (connection) => (await import('./providers/gemini.ts')).connect(connection),
};

/** One model at one endpoint, reached through the AI SDK's provider for it. */
export class ModelClient implements Model {
  readonly id: string;
  readonly #core: Core;
  readonly #endpoint: Endpoint;
  readonly #tuning: Tuning;
  /** Includes the model, since one router serves many vendors, and none accepts another's signatures. */
  readonly #provider: string;
  readonly #watch?: PromptWatch;
  #dialect?: Promise<Dialect>;
  #published?: Promise<PublishedFacts | undefined>;
  #refusedImages = false;

  constructor(core: Core, endpoint: Endpoint, id: string, tuning: Tuning) {
    checkKey(endpoint);
    this.id = id;
    this.#core = core;
    this.#endpoint = endpoint;
    this.#tuning = tuning;
    this.#provider = sha256(`${endpoint.protocol} ${endpoint.baseUrl} ${id}`).slice(0, 12);
    // Hosted APIs refuse a prompt that is too long; servers that people run themselves may not.
    if (endpoint.protocol === 'compatible' && endpoint.baseUrl.startsWith('http:')) this.#watch = new PromptWatch();
  }

  /** A model that the catalogue does not know is taken to read images until it refuses one. */
  async limits(): Promise<ModelLimits> {
    const published = await this.#lookUp();
    return {
      contextTokens: this.#tuning.contextTokens ?? this.#factsOf(this.id)?.contextTokens ?? published?.contextTokens,
      images: this.#refusedImages ? undefined : published ? published.images : USUAL_IMAGE_LIMITS,
    };
  }

  async reply(request: ModelRequest, options: ReplyOptions): Promise<ModelReply> {
    const messages = await withImagesLoaded(request.messages, (await this.limits()).images, options.readImage);
    try {
      return await this.#send({ ...request, messages }, options);
    } catch (error) {
      if (!(error instanceof ModelFailure && error.refusesImages && messages.some(hasImages))) throw error;
      this.#refusedImages = true;
      return this.reply(request, options);
    }
  }

  async #send(request: ModelRequest, { signal, onDelta, onRetry }: ReplyOptions): Promise<ModelReply> {
    const { protocol, baseUrl: baseURL, apiKey = '' } = this.#endpoint;
    // An empty key, unlike an absent one, keeps the SDK from taking another from the process's environment.
    const settings = { baseURL, apiKey, fetch: providerFetch };
    const dialect = await (this.#dialect ??= DIALECTS[protocol]({
      modelId: this.id,
      provider: this.#provider,
      settings,
    }));
    const call = await dialect.prepare(this.#tuned(request));
    call.options.abortSignal = signal;

    for (let retries = 0; ; retries++) {
      const draft = new ReplyDraft(onDelta);
      try {
        signal.throwIfAborted();
        await exchange(this.#core, dialect.sdk, call, this.#tuning.streaming, draft);
        return this.#finish(request, draft, dialect, await this.#lookUp());
      } catch (error) {
        signal.throwIfAborted();
        const failure = explainFailure(error, this.#endpoint);
        const waitMs = failure.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** retries * (1 + Math.random() / 2);
        const mayRetry = retries < this.#tuning.retries && (!draft.begun || this.#tuning.retriesAfterOutput);
        if (!failure.retryable || !mayRetry || waitMs > LONGEST_WAIT_MS) throw failure;
        onRetry?.({ code: failure.code, message: failure.message, waitMs });
        await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  #tuned(request: ModelRequest): ModelRequest {
    const { temperature, maxTokens, promptCache, promptCacheTtl } = this.#tuning;
    return {
      ...request,
      temperature: request.temperature ?? temperature,
      maxTokens: request.maxTokens ?? maxTokens,
      promptCache: {
        enabled: request.promptCache?.enabled ?? promptCache,
        ttl: request.promptCache?.ttl ?? promptCacheTtl,
      },
    };
  }

  #finish(request: ModelRequest, draft: ReplyDraft, dialect: Dialect, published?: PublishedFacts): ModelReply {
    const { baseUrl } = this.#endpoint;
    if (!draft.finish || draft.finish.finishReason.unified === 'interrupted') throw cutShort(this.#endpoint);
    const { unified, raw } = draft.finish.finishReason;
    if (unified === 'error')
      throw new ModelFailure('provider-error', `The model at ${baseUrl} failed to write its reply (${raw}).`, {});
    if (unified === 'content-filter' && !draft.text) {
      throw new ModelFailure('provider-error', `${baseUrl} withheld the reply under its content policy (${raw}).`);
    }
    dialect.amend?.(draft);

    const model = draft.modelId || this.id;
    const promptTokens = draft.finish.usage.inputTokens.total ?? 0;
    const usage = usageOf(
      draft.finish.usage,
      this.#tuning.prices ??
        this.#factsOf(model)?.prices ??
        this.#factsOf(this.id)?.prices ??
        published?.priceTiers.findLast(({ aboveTokens }) => promptTokens > aboveTokens),
    );
    if (this.#watch?.wasCut(request, usage.inputTokens)) {
      throw new ModelFailure(
        'prompt-cut-short',
        `The server at ${baseUrl} is cutting the prompt short: it read only ${usage.inputTokens} tokens, so the model missed part of its instructions. Raise the server's context length to 16,384 or more (in Ollama, OLLAMA_CONTEXT_LENGTH).`,
      );
    }
    return {
      message: draft.toMessage(request.messages, this.#provider),
      model,
      usage,
      ...(draft.truncated && { truncated: true }),
    };
  }

  #lookUp(): Promise<PublishedFacts | undefined> {
    return (this.#published ??= publishedFacts(this.#endpoint.baseUrl, this.id));
  }

  #factsOf(id: string): ModelFacts | undefined {
    return this.#endpoint.models.find((model) => model.id === id);
  }
}
