import type { Model, ModelLimits, ModelReply, ModelRequest, ReplyOptions } from '#core/domain/session/model.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Core } from '#core/workspace/core.ts';
import { checkKey, type Endpoint, type ModelFacts, type Protocol } from '#core/workspace/settings/endpoint.ts';
import { hasThinking, withBoundThinking } from './bound-thinking.ts';
import { isClaude, type PublishedFacts, publishedFacts, USUAL_MAX_IMAGES } from './catalogue.ts';
import { CutPromptDetector } from './cut-prompt-detector.ts';
import { checkEnding, isCutOff } from './endings.ts';
import { cutShort, explainFailure, ModelFailure, promptCutShort } from './failures.ts';
import { holdsImages, withImagesLoaded } from './images.ts';
import { limiterOf } from './limiter.ts';
import { ollamasOf, ollamaWindow } from './ollama.ts';
import type { Connection, Dialect } from './providers/dialect.ts';
import { ReplyDraft } from './reply-draft.ts';
import type { Tuning } from './tuning.ts';
import { usageOf } from './usage.ts';

const VENDORS: Record<string, string> = { anthropic: 'anthropic', gemini: 'gcp.gemini' };

/** Each provider's package is loaded only when it is used. */
const DIALECTS: Record<Protocol, (connection: Connection) => Promise<Dialect>> = {
  compatible: async (connection) => (await import('./providers/compatible.ts')).connect(connection),
  'openai-responses': async (connection) => (await import('./providers/openai.ts')).connect(connection, 'responses'),
  'openai-chat': async (connection) => (await import('./providers/openai.ts')).connect(connection, 'chat'),
  anthropic: async (connection) => (await import('./providers/anthropic.ts')).connect(connection),
  gemini: async (connection) => (await import('./providers/gemini.ts')).connect(connection),
};

/** One model at one endpoint. */
export class ModelClient implements Model {
  readonly id: string;
  readonly #core: Core;
  readonly #endpoint: Endpoint;
  readonly #tuning: Tuning;
  /** Includes the model, since one router serves many vendors, and none accepts another's signatures. */
  readonly vendor: string;
  readonly #provider: string;
  readonly #cutPrompts?: CutPromptDetector;
  #dialect?: Promise<Dialect>;
  #published?: Promise<PublishedFacts | undefined>;
  /** What the server itself says its window is. */
  #servedTokens?: number;
  #refusedImages = false;
  readonly #refusedThinking = new Set<string>();

  constructor(core: Core, endpoint: Endpoint, id: string, tuning: Tuning) {
    checkKey(endpoint);
    this.id = id;
    this.#core = core;
    this.#endpoint = endpoint;
    this.#tuning = tuning;
    this.vendor = VENDORS[endpoint.protocol] ?? 'openai';
    this.#provider = sha256(`${endpoint.protocol} ${endpoint.baseUrl} ${id}`).slice(0, 12);
    // Hosted APIs refuse a prompt that is too long; servers that people run themselves may not.
    if (endpoint.protocol === 'compatible' && endpoint.baseUrl.startsWith('http:'))
      this.#cutPrompts = new CutPromptDetector();
  }

  /** A model that the catalogue does not know is taken to read images until it refuses one. */
  async limits(): Promise<ModelLimits> {
    const published = await this.#lookUp();
    const stated = this.#tuning.contextTokens ?? this.#factsOf(this.id)?.contextTokens ?? published?.contextTokens;
    const served = await this.#servedWindow();
    return {
      contextTokens: served ? Math.min(served, stated ?? served) : stated,
      maxImages: this.#refusedImages ? undefined : published ? published.maxImages : USUAL_MAX_IMAGES,
    };
  }

  async reply(asked: ModelRequest, options: ReplyOptions): Promise<ModelReply> {
    const request = this.#tuned(asked);
    const binds = this.#endpoint.protocol === 'anthropic' || isClaude(this.id);
    const bound = binds ? withBoundThinking(request, this.#refusedThinking) : undefined;
    request.messages = bound?.messages ?? request.messages;
    if (holdsImages(request.messages)) {
      request.messages = await withImagesLoaded(request.messages, (await this.limits()).maxImages, options.readImage);
    }
    try {
      const reply = await this.#send(request, options);
      if (bound && hasThinking(reply.message)) reply.message.boundTo = bound.boundTo;
      return reply;
    } catch (error) {
      if (error instanceof ModelFailure && this.#learnFrom(error, request)) return this.reply(asked, options);
      throw error;
    }
  }

  /** Gives true when the request would pass without something that it held, which is left out from now on. */
  #learnFrom(failure: ModelFailure, { messages }: ModelRequest): boolean {
    this.#servedTokens ??= failure.contextTokens;
    if (failure.refusesImages && holdsImages(messages)) return (this.#refusedImages = true);
    const known = this.#refusedThinking.size;
    for (const { boundTo } of failure.refusesThinking ? messages.filter(hasThinking) : []) {
      if (boundTo) this.#refusedThinking.add(boundTo);
    }
    return this.#refusedThinking.size > known;
  }

  async #send(request: ModelRequest, { signal, onDelta, onRetry }: ReplyOptions): Promise<ModelReply> {
    const { protocol, baseUrl, apiKey = '' } = this.#endpoint;
    const { streaming, retries, retriesAfterOutput, patienceMs } = this.#tuning;
    const connection = { core: this.#core, baseUrl, apiKey, modelId: this.id, provider: this.#provider, streaming };
    const dialect = await (this.#dialect ??= DIALECTS[protocol](connection));
    return limiterOf(this.#core, baseUrl).run<ModelReply>(
      async () => {
        const draft = new ReplyDraft(onDelta);
        try {
          await dialect(request, draft, signal);
          return { value: await this.#finish(request, draft) };
        } catch (error) {
          signal.throwIfAborted();
          const failure = explainFailure(error, this.#endpoint);
          if (draft.begun && !retriesAfterOutput) throw failure;
          const billed = draft.begun || draft.finish !== undefined;
          failure.isOutage = failure.retryable && !billed;
          return { failure, billed };
        }
      },
      { signal, onRetry, retries, patienceMs },
    );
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

  async #finish(request: ModelRequest, draft: ReplyDraft): Promise<ModelReply> {
    const { baseUrl } = this.#endpoint;
    if (!draft.finish) throw cutShort(this.#endpoint);
    const { reason, counts } = draft.finish;
    checkEnding(draft.finish, baseUrl);

    if (draft.isFromOllama) ollamasOf(this.#core).add(baseUrl);
    if (this.#cutPrompts?.wasCut(request, counts.input, await this.#servedWindow())) {
      throw promptCutShort(this.#endpoint, counts.input!, this.#servedTokens);
    }
    const model = draft.modelId || this.id;
    const published = (await this.#lookUp())?.priceTiers.findLast(
      ({ aboveTokens }) => (counts.input ?? 0) > aboveTokens,
    );
    const usage = usageOf(counts, {
      fixed: this.#tuning.prices,
      listed: this.#factsOf(model)?.prices ?? this.#factsOf(this.id)?.prices ?? published,
      cachesForAnHour: isClaude(this.id) && request.promptCache?.ttl === '1h',
    });
    const truncated = isCutOff(reason);
    return {
      message: draft.toMessage(request, this.#provider, truncated),
      model,
      usage,
      ...(truncated && { truncated }),
    };
  }

  async #servedWindow(): Promise<number | undefined> {
    return (this.#servedTokens ??= await ollamaWindow(this.#core, this.#endpoint.baseUrl, this.id));
  }

  #lookUp(): Promise<PublishedFacts | undefined> {
    return (this.#published ??= publishedFacts(this.#endpoint.baseUrl, this.id));
  }

  #factsOf(id: string): ModelFacts | undefined {
    return this.#endpoint.models.find((model) => model.id === id);
  }
}
