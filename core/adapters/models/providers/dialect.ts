import type { ModelRequest } from '#core/domain/session/model.ts';
import type { Core } from '#core/workspace/core.ts';
import type { ReplyDraft } from '../reply-draft.ts';

/** What is particular to one API. Makes one attempt at a request, and writes what comes back into `draft`. */
export type Dialect = (request: ModelRequest, draft: ReplyDraft, signal: AbortSignal) => Promise<void>;

export interface Connection {
  core: Core;
  baseUrl: string;
  /** Empty when there is none. */
  apiKey: string;
  modelId: string;
  /** As `AssistantMessage.provider` names this model. */
  provider: string;
  streaming: boolean;
}
