import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Json } from '#core/domain/basics/json.ts';

export const KIB = 1024;
export const MIB: number = 1024 * KIB;
/** The most that one text block holds. */
export const TEXT_BYTES: number = 64 * KIB;

export type Block =
  | { type: 'text'; text: string }
  | { type: 'json'; data: Json }
  | { type: 'image'; mimeType: string; data: string };

/** What any review tool answers, whether a model or a person called it. */
export interface ToolOutput {
  content: Block[];
  isError?: boolean;
}

/** A failure that goes back to the caller of a tool, and does not end the review. */
export function toolError(message: string): SignalboxError {
  return new SignalboxError('tool-error', message);
}

export function textOutput(text: string, isError = false): ToolOutput {
  return { content: [{ type: 'text', text }], ...(isError && { isError }) };
}

export function jsonOutput(data: Json): ToolOutput {
  return { content: [{ type: 'json', data }] };
}

/** The text, cut to a block's size at a character boundary and marked, if it is longer or `cutAlready`. */
export function bounded(text: string, cutAlready = false): string {
  if (!cutAlready && Buffer.byteLength(text) <= TEXT_BYTES) return text;
  const mark = '\n[output truncated]';
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(TEXT_BYTES - mark.length));
  return text.slice(0, read) + mark;
}

/** The text and JSON blocks, one after another. */
export function textOf({ content }: ToolOutput): string {
  const describe = (block: Block): string =>
    block.type === 'text' ? block.text : block.type === 'json' ? JSON.stringify(block.data) : `[${block.mimeType}]`;
  return content.map(describe).join('\n');
}
