import { canonicalJson, isObject, valueAt, type Json, type JsonObject } from '../basics/json.ts';
import { type Entry, outlineOf, type Place } from '../basics/toml-outline.ts';
import { tomlValueOf } from '../basics/toml.ts';
import { splice } from './splices.ts';

type Path = readonly string[];

/** An entry with its whole path, and the length of the part of that which its key leaves unsaid. */
type Part = Entry & { path: Path; depth: number };
type Pair = Part & { value: number };

/** Sets the value at `path`, or with `undefined` removes it. Every byte that does not spell what changes stays. */
export function spliceToml(text: string, path: Path, value: Json | undefined): string {
  if (text.startsWith('\uFEFF')) return `\uFEFF${spliceToml(text.slice(1), path, value)}`;
  const old = valueAt(tomlValueOf(text) as Json, path);
  if (canonicalJson(old) === canonicalJson(value)) return text;
  if (isObject(old) && isObject(value) && Object.keys(value).length > 0) {
    const keys = Object.keys({ ...value, ...old });
    return keys.reduce((sum, key) => spliceToml(sum, [...path, key], valueAt(value, [key])), text);
  }

  const parts = partsOf(outlineOf(text));
  const pairs = parts.filter((part): part is Pair => part.value !== undefined);
  const holder = pairs.findLast((pair) => startsWith(path, pair.path));
  if (holder?.path.length === path.length && value !== undefined) return replaced(text, holder, value);
  const part = parts.find((each) => startsWith(each.path, path));
  if (part) return spliceToml(without(text, pairs, part), path, value);
  if (value === undefined) return text;
  return holder ? addedInline(text, pairs, holder, path, value) : addedLine(text, parts, path, value);
}

/** Makes a table of `values`, and writes only the keys that differ from `old`, which may hold defaults. */
export function spliceTomlTable(text: string, path: Path, old: JsonObject | undefined, values: JsonObject): string {
  return Object.keys({ ...old, ...values })
    .filter((key) => canonicalJson(old?.[key]) !== canonicalJson(values[key]))
    .reduce((sum, key) => spliceToml(sum, [...path, key], values[key]), text);
}

/** Adds a table at the end of the array of tables `name`. */
export function appendTomlTable(text: string, name: string, table: JsonObject): string {
  const written = outlineOf(text).keys?.get(name)?.entry?.value;
  const others = valueAt(tomlValueOf(text) as Json, [name]);
  if (written !== undefined && Array.isArray(others)) return spliceToml(text, [name], [...others, table]);
  const lines = [
    `[[${dotted([name])}]]`,
    ...Object.entries(table).map(([key, value]) => `${dotted([key])} = ${inline(value)}`),
  ];
  return withGapAfter(text) + lines.map((line) => line + eolOf(text)).join('');
}

/** Gives the last key of `path` a new name, in each place that spells it. */
export function renameTomlKey(text: string, path: Path, name: string): string {
  const keys = partsOf(outlineOf(text))
    .filter((part) => startsWith(part.path, path))
    .flatMap((part) => part.keys[path.length - 1 - part.depth] ?? []);
  const spelled = (quote = ''): string => (/["']/.test(quote) ? inline(name, quote) : dotted([name]));
  const edits = keys.map((key) => ({ ...key, text: spelled(text[key.start]) }));
  return splice(text, edits);
}

/** In the order of the text. The tables of an inline array are left out: an array is replaced whole. */
function partsOf({ entry, keys = new Map(), items = [] }: Place, path: Path = []): Part[] {
  const own = entry ? [{ ...entry, path, depth: entry.value ? path.length - entry.keys.length : 0 }] : [];
  const members = [...keys, ...(entry ? [] : items.entries())];
  const inner = members.flatMap(([key, member]) => partsOf(member, [...path, String(key)]));
  return [...own, ...inner].sort((a, b) => a.start - b.start);
}

function replaced(text: string, pair: Pair, value: Json): string {
  return text.slice(0, pair.value) + inline(value, text[pair.value]) + text.slice(pair.end);
}

function addedLine(text: string, parts: Part[], path: Path, value: Json): string {
  const eol = eolOf(text);
  const parent = path.slice(0, -1);
  const line = (depth: number): string => `${dotted(path.slice(depth))} = ${inline(value)}`;
  const near = parts.filter((part) => startsWith(part.path, parent));
  const last = near.findLast((part) => (part.value ? part.depth : part.path.length) <= parent.length);
  if (last) return withLineBelow(text, last, line(last.value ? last.depth : parent.length));
  if (parent.length === 0) return line(0) + eol + (text && eol) + text;
  return `${withGapAfter(text)}[${dotted(parent)}]${eol}${line(parent.length)}${eol}`;
}

/** The text, ready for another table. */
export function withGapAfter(text: string): string {
  const eol = eolOf(text);
  return text === '' || text.endsWith(eol + eol) ? text : text + eol.repeat(text.endsWith(eol) ? 1 : 2);
}

function pairsInside(table: Pair, pairs: Pair[]): Pair[] {
  return pairs.filter(({ path, depth }) => depth === table.path.length && startsWith(path, table.path));
}

function addedInline(text: string, pairs: Pair[], table: Pair, path: Path, value: Json): string {
  const last = pairsInside(table, pairs).at(-1);
  const pair = `${dotted(path.slice(table.path.length))} = ${inline(value)}`;
  if (!last) return `${text.slice(0, table.value)}{ ${pair} }${text.slice(table.end)}`;
  const { end } = last;
  if (!hasOwnLines(text, last)) return `${text.slice(0, end)}, ${pair}${text.slice(end)}`;
  if (text.slice(end).trimStart().startsWith(',')) return withLineBelow(text, last, `${pair},`);
  return splice(withLineBelow(text, last, pair), [{ start: end, end, text: ',' }]);
}

/** A table takes the blank line above it along, and a pair in an inline table its comma. */
function without(text: string, pairs: Pair[], part: Part): string {
  const { start, end } = part;
  const table = pairs.findLast((pair) => pair.start < start && end < pair.end);
  if (table && !hasOwnLines(text, part)) {
    const row = pairsInside(table, pairs);
    const [previous, next] = [row.findLast((pair) => pair.start < start), row.find((pair) => pair.start > start)];
    if (next) return text.slice(0, start) + text.slice(next.start);
    return previous ? text.slice(0, previous.end) + text.slice(end) : replaced(text, table, {});
  }
  const before = text.slice(0, lineStart(text, start));
  const rest = text.slice(lineEnd(text, end)).replace(/^\r?\n/, '');
  return (part.value ? before : before.replace(/(?<=\n)\r?\n$/, '')) + rest;
}

/** Whether a pair shares its lines with nothing but its own comma and comment. */
function hasOwnLines(text: string, { start, end }: Entry): boolean {
  const isFirst = text.slice(lineStart(text, start), start).trim() === '';
  return isFirst && /^[ \t]*,?[ \t]*(#.*)?\r?\n(?!\s*,)/.test(text.slice(end));
}

/** The new line is indented as the entry is. */
function withLineBelow(text: string, { start, end }: Entry, line: string): string {
  const at = lineEnd(text, end);
  return text.slice(0, at) + eolOf(text) + text.slice(lineStart(text, start), start) + line + text.slice(at);
}

function eolOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => path[index] === key);
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf('\n') + 1;
}

function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function dotted(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(key) ? key : inline(key))).join('.');
}

/** `quote` is how the value that this replaces began. */
function inline(value: Json, quote?: string): string {
  if (quote === "'" && typeof value === 'string' && !/['\p{Cc}]/u.test(value)) return `'${value}'`;
  if (Array.isArray(value)) return `[${value.map((item) => inline(item)).join(', ')}]`;
  // JSON spells strings, numbers and booleans as TOML does, but for one character that TOML wants escaped.
  if (!isObject(value)) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const members = Object.entries(value).map(([key, member]) => `${dotted([key])} = ${inline(member)}`);
  return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
}
