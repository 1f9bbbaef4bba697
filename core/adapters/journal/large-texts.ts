import { parseJson } from '#core/domain/basics/json.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { sha256 } from '#core/platform/storage/files.ts';

const LARGE_CHARS = 4096;
const PREVIEW_CHARS = 400;

/** The keys that lead to a long text in an entry's events, then the text's hash. */
export type LargeText = [path: string[], hash: string];

/** Moves long texts into `blobs`, leaving their beginnings, so that one that recurs is stored once. */
export function extractLargeTexts(json: string, blobs: Map<string, Uint8Array>): { json: string; large?: LargeText[] } {
  if (json.length <= LARGE_CHARS) return { json };
  const large: LargeText[] = [];
  const visit = (holder: Record<string, unknown>, path: string[]): void => {
    for (const [key, value] of Object.entries(holder)) {
      // A lone surrogate would not survive UTF-8, so such a text stays as JSON.
      if (typeof value === 'string' && value.length > LARGE_CHARS && value.isWellFormed()) {
        const content = Buffer.from(value);
        const hash = sha256(content);
        blobs.set(hash, content);
        large.push([[...path, key], hash]);
        holder[key] = `${value.slice(0, PREVIEW_CHARS)}…`;
      } else if (typeof value === 'object' && value !== null) {
        visit(value as Record<string, unknown>, [...path, key]);
      }
    }
  };
  const events: Record<string, unknown> = parseJson(json);
  visit(events, []);
  return large.length > 0 ? { json: JSON.stringify(events), large } : { json };
}

export function restoreLargeTexts(events: SessionEvent[], large: LargeText[], read: (hash: string) => Buffer): void {
  type Holder = Record<string, unknown>;
  for (const [path, hash] of large) {
    const holder = path.slice(0, -1).reduce((parent, key) => parent[key] as Holder, events as unknown as Holder);
    holder[path.at(-1) ?? ''] = read(hash).toString();
  }
}
