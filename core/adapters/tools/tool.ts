import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { type Refusal } from '#core/domain/session/events.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import type { Answer, ServerAsk } from '#core/domain/session/parks.ts';
import type { Picture } from '../documents/images.ts';
import type { AgentFiles } from './files/agent-files.ts';

export interface ToolResult {
  text: string;
  isError?: boolean;
  /** For the model to look at. The runtime scales those of an outside tool. */
  pictures?: Picture[];
}

/** A write, or with `content: null` a removal, at a normalised agent path. */
export interface FileChange {
  path: string;
  content: Uint8Array | null;
}

/** A tool only plans its changes to files. The runtime journals them, then applies them in order. */
export interface FileToolResult extends ToolResult {
  changes?: FileChange[];
}

/** A tool that reaches outside Signalbox: MCP, HTTP, verification. A recording answers for it in a replay. */
export interface OutsideTool extends ToolDefinition {
  /** Whether running this call a second time is known to be harmless. */
  repeatable(args: JsonObject): boolean;
  /** It changes something even when it is repeatable. */
  writes?: boolean;
  /** Why no grant lets it have these arguments. The gate asks before it commits to the call. */
  refusal?(args: JsonObject): Refusal | undefined;
  /**
   * Resolves when the outcome is known, good or bad. When the call may have taken effect, throws a `SignalboxError`
   * with the code `outcome-unknown`, or `needs-checking` when even a repeatable call must not just be made again.
   * Throws `ServerQuestion` to ask a person. Any other throw means that it had no effect.
   */
  run(args: JsonObject, context: OutsideToolContext): Promise<FileToolResult>;
}

export interface OutsideToolContext {
  signal: AbortSignal;
  files: AgentFiles;
  /** Asks the kernel about an `http_request` with these arguments, as for a redirect. Gives the refusal, if any. */
  refusalOf(args: JsonObject): string | undefined;
  /** The same on every attempt at this call. `wasTried` says that an earlier one may have arrived. */
  idempotency?: { key: string; wasTried: boolean };
  /** The last question that this call asked. `isNew` until an attempt has been made with its answer. */
  answered?: { ask: ServerAsk; answer: Answer; isNew: boolean };
}

/** The call goes on when it is run again with the answer. */
export class ServerQuestion extends SignalboxError {
  readonly ask: ServerAsk;

  constructor(ask: ServerAsk) {
    super('server-question', ask.message);
    this.ask = ask;
  }
}

export function toolFailure(message: string): ToolResult {
  return { text: `Error: ${message}`, isError: true };
}

export const MAX_NAME_LENGTH = 64;

/** Tools by `<owner>__<tool>`, in the letters and length that every provider accepts. */
export function byToolName<T extends { name: string }>(owner: string, tools: readonly T[]): Map<string, T> {
  const byName = new Map<string, T>();
  for (const tool of tools) {
    const own = `${owner}__${tool.name}`;
    const name = own.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH);
    // A grant must never reach another tool than the one that it names.
    if (name === own || !byName.has(name)) byName.set(name, tool);
  }
  return byName;
}
