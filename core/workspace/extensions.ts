import type { JsonObject } from '#core/domain/basics/json.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import type { HistoryItem } from '#core/domain/session/transcript.ts';
import type { HookPhase } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from './core.ts';

/** Code of the program that hosts the core. It counts as an outside effect. */
export interface Extension<Input> {
  /** Whether running it a second time is harmless. */
  repeatable: boolean;
  run(input: Input, context: { sessionId: string; signal: AbortSignal }): unknown;
}

/** What a script hook gets, and the `value` that the workflow gives this one. */
export interface HookInput {
  value: string;
  state: string;
  phase: HookPhase;
  from?: string;
  to?: string;
  reason?: string;
  variables: JsonObject;
  messages: HistoryItem[];
}

/** The tools, and the executors of custom hook kinds, that a program has registered through the library. */
export const extensionsOf = service((_workspace: Workspace) => ({
  tools: new Map<string, Extension<JsonObject> & ToolDefinition>(),
  hooks: new Map<string, Extension<HookInput>>(),
}));
