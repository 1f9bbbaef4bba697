import type { JsonObject } from '../basics/json.ts';

/** What a provider needs back with a part, such as a thought signature, keyed as the AI SDK keys it. */
export type ProviderData = Record<string, JsonObject>;

export interface ToolCall {
  /** Unique in its conversation, whatever the provider sent. */
  id: string;
  name: string;
  args: JsonObject;
  /** The arguments as they arrived, when they were not a JSON object. Such a call is never run. */
  malformedArgs?: string;
  providerData?: ProviderData;
}

/** A PNG, JPEG, GIF or WebP: its bytes, or their hash for `ReplyOptions.readImage`. */
export type Image = { mediaType: string; base64: string } | { mediaType: string; hash: string };

export interface UserMessage {
  role: 'user';
  text: string;
  images?: Image[];
}

export interface Thought {
  text: string;
  providerData?: ProviderData;
  /** How much of the message's text, and how many of its calls, came before it. Absent when it opened the message. */
  after?: { chars: number; calls: number };
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  toolCalls?: ToolCall[];
  reasoning?: Thought[];
  providerData?: ProviderData;
  /** The provider that wrote it. Reasoning and provider data go back to that provider only. */
  provider?: string;
  /** A digest of the request that it answered, for a model that accepts its reasoning only after that same request. */
  boundTo?: string;
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  text: string;
  isError?: boolean;
  images?: Image[];
}

/** Messages are never changed once sent, so a client may cache work by their identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface ModelRequest {
  /** The system prompt that every call of a conversation shares, marked for caching. */
  system: string;
  /** The system prompt for this call alone. */
  volatile?: string;
  /** Has exactly one result for each earlier call. */
  messages: readonly Message[];
  tools: readonly ToolDefinition[];
  promptCache?: { enabled?: boolean; ttl?: '5m' | '1h' };
  temperature?: number;
  maxTokens?: number;
  reasoning?: string;
}

/** A count that the provider did not report is absent, never zero. `inputTokens` includes cached ones. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheCreationTokens?: number;
  costUsd?: number;
}

export interface ModelReply extends Pick<Model, 'vendor'> {
  message: AssistantMessage;
  /** The id that the provider reported, else the one requested. */
  model: string;
  usage: Usage;
  /** The reply stopped at the output limit. */
  truncated?: boolean;
}

export interface ReplyOptions {
  signal: AbortSignal;
  /** Needed when an image is given by its hash. */
  readImage?: (hash: string) => Uint8Array | Promise<Uint8Array>;
  onDelta?: (channel: 'text' | 'reasoning', text: string) => void;
  /**
   * The call waits, because an attempt failed or the provider is busy. Deltas so far are no part of the reply.
   * It is told again every few seconds, as a reminder. A `waitMs` of 0 means that it waits its turn behind others.
   */
  onRetry?: (wait: { code: string; message: string; waitMs: number; isReminder?: boolean }) => void;
}

/** The codes with which a provider's model fails. `rate-limit` and `transient` mean that retries did not help. */
export type ModelFailureCode =
  | 'authentication'
  | 'quota'
  | 'rate-limit'
  | 'transient'
  | 'context-overflow'
  | 'prompt-cut-short'
  | 'provider-error';

export interface ModelLimits {
  /** The context window, when known. */
  contextTokens?: number;
  /** In one request. Absent when the model is known to read only text. */
  maxImages?: number;
}

/**
 * A source of replies. A failure is a `SignalboxError` in plain words, with no key in it. An abort closes the
 * connection and rejects with the signal's reason.
 */
export interface Model {
  /** Whose API it speaks, as OpenTelemetry names providers. */
  readonly vendor?: string;
  id: string;
  limits(): Promise<ModelLimits>;
  reply(request: ModelRequest, options: ReplyOptions): Promise<ModelReply>;
}
