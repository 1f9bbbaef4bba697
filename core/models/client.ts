import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { Core } from '../core.ts';
import { messageOf, SignalboxError } from '../pure/errors.ts';
import { isObject } from '../pure/json.ts';
import type { Endpoint } from './endpoint.ts';
import type { AssistantMessage, Model, ModelReply, ModelRequest, ReplyOptions } from './model.ts';
import { toSdkMessage } from './prompt.ts';
import { loadProvider } from './providers.ts';
import type { Tuning } from './tuning.ts';

/** One model at one endpoint, reached through the AI SDK's provider for it. */
export class ModelClient implements Model {
  readonly id: string;
  readonly #endpoint: Endpoint;
  readonly #tuning: Tuning;
  #sdk?: Promise<LanguageModelV4>;

  constructor(_core: Core, endpoint: Endpoint, id: string, tuning: Tuning) {
    this.id = id;
    this.#endpoint = endpoint;
    this.#tuning = tuning;
  }

  async reply(request: ModelRequest, { signal, onDelta }: ReplyOptions): Promise<ModelReply> {
    const sdk = await (this.#sdk ??= loadProvider(this.#endpoint, this.id, fetch));
    const provider = `${this.#endpoint.protocol} ${this.#endpoint.baseUrl}`;
    const message: AssistantMessage = { role: 'assistant', text: '' };
    const reply: ModelReply = { message, model: this.id, usage: {} };
    try {
      const { stream } = await sdk.doStream({
        prompt: [
          { role: 'system', content: [request.system, request.volatile].filter(Boolean).join('\n\n') },
          ...request.messages.map((each) => toSdkMessage(each, provider)),
        ],
        tools: request.tools.map((tool) => ({ type: 'function', ...tool })),
        temperature: request.temperature ?? this.#tuning.temperature,
        maxOutputTokens: request.maxTokens ?? this.#tuning.maxTokens,
        reasoning: request.reasoning as LanguageModelV4CallOptions['reasoning'],
        abortSignal: signal,
      });
      for await (const part of stream) {
        if (part.type === 'error') throw part.error;
        if (part.type === 'response-metadata') reply.model = part.modelId ?? reply.model;
        if (part.type === 'text-delta') {
          message.text += part.delta;
          onDelta?.('text', part.delta);
        }
        if (part.type === 'tool-call') {
          const args: unknown = JSON.parse(part.input || '{}');
          (message.toolCalls ??= []).push({
            id: part.toolCallId,
            name: part.toolName,
            args: isObject(args) ? args : {},
          });
        }
        if (part.type === 'finish') {
          reply.usage = { inputTokens: part.usage.inputTokens.total, outputTokens: part.usage.outputTokens.total };
        }
      }
      return reply;
    } catch (error) {
      signal.throwIfAborted();
      throw new SignalboxError('provider-error', `${this.#endpoint.baseUrl} failed: ${messageOf(error)}`);
    }
  }
}
