import { orNothing } from './errors.ts';

/** An integer that a `number` would round, such as a 64-bit id, is a `bigint`. */
export type Json = string | number | bigint | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

// With this, `JSON.stringify` writes a `bigint` as its digits wherever it is called, in a library too.
// oxlint-disable-next-line no-extend-native
Object.defineProperty(BigInt.prototype, 'toJSON', {
  configurable: true,
  value(this: bigint): unknown {
    return (JSON as JSON & { rawJSON(source: string): unknown }).rawJSON(String(this));
  },
});

const MAY_HOLD_LONG_INTEGER = /(?:^|[\s:,[])-?\d{16}/;

/** `JSON.parse` that keeps every digit of an integer. Use it for all that a user, a model or a tool may have written. */
export function parseJson<T = Json>(text: string): T {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && context?.source ? numberFrom(context.source) : value,
  );
}

/** Nothing for a text that is not JSON. */
export function jsonOrNothing<T = Json>(text: string): T | undefined {
  return orNothing(() => parseJson<T>(text));
}

/** The number that a text spells. Past 1,000 digits it is no id, and converting it would be slow. */
export function numberFrom(text: string): number | bigint {
  const number = Number(text);
  return Number.isSafeInteger(number) || !/^[-+]?\d{1,1000}$/.test(text) ? number : BigInt(text);
}

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Anything but a list has none. */
export function itemsIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** Follows own keys and indexes. */
export function valueAt(root: Json | undefined, path: readonly (string | number)[]): Json | undefined {
  let value = root;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as JsonObject)[key];
  }
  return value;
}

/** A text as it is, and any other value as JSON. */
export function jsonAsText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Compact JSON with keys sorted at every depth, for hashing and comparing. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  // Written out, because an object would move integer-like keys to the front.
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(',')}}`;
}

/** The JSON object in a model's answer, which may have prose or a code fence around it. */
export function jsonWithin(text: string): JsonObject | undefined {
  return jsonOrNothing(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
}

/** How deep JSON from outside may nest. Far deeper, and copying or printing it would overflow the stack. */
export const MAX_JSON_DEPTH = 100;

export function nestsTooDeep(value: unknown, levels: number = MAX_JSON_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsTooDeep(member, levels - 1));
}

/** Every string and key in a value, at any depth. */
export function textsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return (Array.isArray(value) ? value : isObject(value) ? Object.entries(value).flat() : []).flatMap(textsIn);
}

/** A form's answers without the texts that hold nothing but white space, which are no answers. */
export function withoutBlankText(answers: JsonObject): JsonObject {
  const isGiven = (value: Json): boolean => typeof value !== 'string' || value.trim() !== '';
  const clean = (value: Json): Json =>
    Array.isArray(value) ? value.filter(isGiven).map(clean) : isObject(value) ? withoutBlankText(value) : value;
  return Object.fromEntries(
    Object.entries(answers).flatMap(([name, value]) => (isGiven(value) ? [[name, clean(value)]] : [])),
  );
}
