import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { ModelRequest } from '#core/domain/session/model.ts';
import type { ProviderCall } from '../exchange.ts';
import type { ReplyDraft } from '../reply-draft.ts';

/** What is particular to one API: the AI SDK's model for it, and how a request is put to that model. */
export interface Dialect {
  sdk: LanguageModelV4;
  prepare(request: ModelRequest): ProviderCall | Promise<ProviderCall>;
  /** Corrects a finished reply. */
  amend?(draft: ReplyDraft): void;
}

export interface Connection {
  modelId: string;
  /** As `AssistantMessage.provider` names this model. */
  provider: string;
  /** For the SDK's `create…` functions. */
  settings: { baseURL: string; apiKey: string; fetch: typeof fetch };
}
