import type { Json, JsonObject } from '#core/domain/basics/json.ts';
import type { Draws } from '#core/domain/session/events.ts';
import type { Settings } from '#core/domain/workflow/spec.ts';

/** `script` is the agent's own code: `archmax_eval` and `archmax_run`. */
export type ScriptKind = 'hook' | 'code' | 'script';

/** `timeoutMs` is the script's own time, without its waits for tools. `maxResultChars` bounds only console output. */
export type ScriptLimits = Pick<Settings, 'timeoutMs' | 'memoryLimitBytes' | 'maxPtcCalls' | 'maxResultChars'>;

export interface ScriptError {
  name: string;
  message: string;
  /** The line of the script that threw, when known. */
  line?: number;
}

export type ScriptOutcome = { ok: true; value: Json | undefined } | { ok: false; error: ScriptError };

export type ScriptResult = ScriptOutcome & { console: string[] };

export interface Script {
  kind: ScriptKind;
  source: string;
  filename: string;
  contractVersion: string;
  /** The global `args`. With `tools` added, it is also what a default export is called with. */
  input?: JsonObject;
  /** What `Object.keys(tools)` lists, in camel case. Each also answers to its own name. */
  toolNames: readonly string[];
  /** Tools that can be called but are not listed. */
  unlistedToolNames?: readonly string[];
}

/** The whole state of an interpreter at rest. */
export type Image = Uint8Array<ArrayBuffer>;

export type ToolAnswer = { id: number; text: string } | { id: number; error: string };

export interface ToolRequest {
  id: number;
  name: string;
  args: JsonObject;
}

/** Work for an interpreter: it runs until the script ends or can only wait for tools. */
export interface Slice {
  /** Absent for a fresh interpreter. */
  image?: Image;
  event: { type: 'start'; script: Script } | { type: 'answer'; answers: ToolAnswer[] };
  /** Whether the global scope is wanted after the script has ended. */
  keepsScope: boolean;
  limits: ScriptLimits;
  /** What earlier steps of this run have used. */
  used: Usage;
  /** The state of its random numbers, and the readings of the clock that it has yet to be given again. */
  draws: Draws;
}

export interface Usage {
  timeMs: number;
  calls: number;
  /** Includes what was cut. */
  consoleChars: number;
}

export interface SliceResult {
  /** Absent when nothing more will run on it, or a limit left it half way. */
  image?: Image;
  requests: ToolRequest[];
  /** Absent while the script waits. */
  outcome?: ScriptOutcome;
  used: Usage;
  draws: Draws;
  /** The new readings of the clock. Absent when the slice drew nothing new. */
  drawn?: Draws['clock'];
}
