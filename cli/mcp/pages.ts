import { randomUUID } from 'node:crypto';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject, parseJson } from '#core/domain/basics/json.ts';

/** A page travels twice, as data and as text, and escaping can double the text: three of these stay under 64 KiB. */
const PAGE_BYTES = 20 * 1024;
const PART_BYTES = 9 * 1024;
const MAX_CURSORS = 50;

/** What a tool has to say: a few facts, which every page repeats, and a list of any length. */
export interface Answer {
  facts: object;
  list: [name: string, items: readonly unknown[]];
}

/** Cuts answers into pages, and keeps the rest, so that reading on never repeats the work. */
export class Pager {
  readonly #rests = new Map<string, Answer>();

  first({ facts, list: [name, items] }: Answer): JsonObject {
    const head = fitted(facts) as JsonObject;
    const page: Json[] = [];
    let bytes = sizeOf(head);
    for (const item of items) {
      const part = fitted(item);
      bytes += sizeOf(part) + 1;
      if (bytes > PAGE_BYTES) break;
      page.push(part);
    }
    if (page.length === items.length) return { ...head, [name]: page };
    const nextCursor = randomUUID();
    this.#rests.set(nextCursor, { facts: head, list: [name, items.slice(page.length)] });
    for (const old of [...this.#rests.keys()].slice(0, -MAX_CURSORS)) this.#rests.delete(old);
    return { ...head, [name]: page, remaining: items.length - page.length, nextCursor };
  }

  rest(cursor: string): Answer {
    const rest = this.#rests.get(cursor);
    if (rest) return rest;
    throw new SignalboxError('usage', 'That cursor is unknown or has expired. Call the tool that gave it again.');
  }
}

/** The value as JSON, with its longest texts and lists cut short as far as it takes to fit a page. */
export function fitted(value: unknown): Json {
  const whole: Json = parseJson(JSON.stringify(value));
  let json = whole;
  for (let most = PART_BYTES; sizeOf(json) > PART_BYTES; most = Math.floor(most / 2)) json = cut(whole, most);
  return json;
}

function cut(value: Json, most: number): Json {
  if (typeof value === 'string') {
    return value.length > most ? `${value.slice(0, most).toWellFormed()}… (${value.length - most} more)` : value;
  }
  if (!Array.isArray(value) && !isObject(value)) return value;
  const entries = Object.entries(value);
  const kept = entries.slice(0, most).map(([key, item]) => [key, cut(item, most)] as const);
  if (entries.length > most) kept.push(['…', `… (${entries.length - most} more)`]);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

function sizeOf(json: Json): number {
  return Buffer.byteLength(JSON.stringify(json));
}
