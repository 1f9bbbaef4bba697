import type { JsonObject } from '#core/domain/basics/json.ts';
import type { PathAccess } from '#core/domain/resources/resources.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import type { Picture } from '../documents/images.ts';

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

/** A file tool only plans its changes. The runtime journals them, then applies them in order. */
export interface FileToolResult extends ToolResult {
  changes?: FileChange[];
}

/** A tool that reaches outside Signalbox: MCP, HTTP, verification. A recording answers for it in a replay. */
export interface OutsideTool extends ToolDefinition {
  /** The arguments that are paths. */
  paths: Readonly<Record<string, PathAccess>>;
  /** Whether running this call a second time is known to be harmless. */
  repeatable(args: JsonObject): boolean;
  /**
   * Resolves when the outcome is known, good or bad. When the call may have taken effect, throws a `SignalboxError`
   * with the code `timed-out` (it may be running still) or `outcome-unknown`. Any other throw means that it did not.
   */
  run(args: JsonObject, context: OutsideToolContext): Promise<ToolResult>;
}

export interface OutsideToolContext {
  signal: AbortSignal;
  /** Asks the kernel about the same call with other arguments, as for a redirect. Gives the refusal, if any. */
  refusalOf(args: JsonObject): string | undefined;
}
