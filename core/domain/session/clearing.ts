import type { Message, ToolMessage } from './model.ts';
import { charsIn, charsOf, NOTE_TOOL } from './transcript.ts';

export const CHARS_PER_TOKEN = 4;
/** A notice in its place would be hardly shorter. */
const SHORT_RESULT_CHARS = 1000;
const PREVIEW_CHARS = 120;

/** How many characters of the newest results stay: of those since the user last spoke, and of any. */
export interface Spared {
  thisTurn: number;
  earlier: number;
}

/** The long results beyond those that are spared, oldest first. What the model has not read yet is not among them. */
export function oldResults(messages: readonly Message[], spared: Spared): ToolMessage[] {
  const old: ToolMessage[] = [];
  let allowed = spared.thisTurn;
  let chars = 0;
  let isRead = false;
  for (const message of messages.toReversed()) {
    if (message.role === 'user') allowed = spared.earlier;
    isRead ||= message.role === 'assistant' && message.toolCalls?.[0]?.name !== NOTE_TOOL;
    if (!isLongResult(message)) continue;
    if (isRead && chars >= allowed) old.push(message);
    chars += charsOf(message);
  }
  return old.reverse();
}

export function isLongResult(message: Message): message is ToolMessage {
  return message.role === 'tool' && message.name !== NOTE_TOOL && charsOf(message) > SHORT_RESULT_CHARS;
}

/** What the model reads in place of a result. `remedy` says how to get it back. */
export function clearedText({ text }: ToolMessage, remedy: string): string {
  return `[cleared to save room: ${remedy}] ${text.slice(0, PREVIEW_CHARS).toWellFormed()}…`;
}

/** For a conversation that has no files to keep results in: once it is too long, the older half of them goes. */
export function clearOlderHalf(messages: Message[]): boolean {
  const half = charsIn(messages.filter(isLongResult)) / 2;
  const old = oldResults(messages, { thisTurn: half, earlier: half });
  for (const result of old) {
    const text = clearedText(result, 'call the tool again if you need it');
    messages[messages.indexOf(result)] = { ...result, text, images: undefined };
  }
  return old.length > 0;
}
