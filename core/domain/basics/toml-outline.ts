import { parse } from 'smol-toml';
import { orNothing } from './errors.ts';

// The parser gives values and no positions. This finds where they are written: for errors, limits and edits alike.

const TOKENS = /#[^\n]*|"""[^]*?(?:"{3,5}|$)|'''[^]*?(?:'{3,5}|$)|"[^"\n]*"?|'[^'\n]*'?|[^\s"'#.,=[\]{}]+|[,=[\]{}\n]/g;

/** Where a value's key, or an array's item, is first written. */
export interface Place {
  offset: number;
  keys?: Map<string, Place>;
  items?: Place[];
  /** Absent from a table that only dotted keys imply. */
  entry?: Entry;
}

/** A `key = value`, or a header with the pairs below it. */
export interface Entry {
  start: number;
  end: number;
  /** Each part of its dotted key. */
  keys: { start: number; end: number }[];
  /** Where a pair's value starts. */
  value?: number;
}

/** Told of each thing that takes memory to parse, before it is added. It may throw to stop the reading. */
export type Tally = (kind: 'key' | 'collection' | 'item', offset: number) => void;

/** The place of the top table. It checks no syntax: the outline of a text that is not TOML means little. */
export function outlineOf(text: string, tally: Tally = () => {}): Place {
  const root: Place = { offset: 0 };
  /** The arrays and inline tables that are not closed yet. */
  const open: Place[] = [];
  let [table, place] = [root, root];
  let expected: 'key' | 'header' | 'value' | 'nothing' = 'key';
  let headerOffset = 0;
  let keys: Entry['keys'] = [];

  function addItem(array: Place, offset: number): Place {
    tally('item', offset);
    const item = { offset };
    (array.items ??= []).push(item);
    return item;
  }

  function enter(offset: number, end: number): void {
    const key = keyOf(text.slice(offset, end));
    keys.push({ start: offset, end });
    // A key below an array of tables belongs to the last of them.
    const holder = place.items?.at(-1) ?? place;
    if (!holder.keys && holder !== open.at(-1) && holder !== table) tally('collection', offset);
    holder.keys ??= new Map();
    if (!holder.keys.has(key)) tally('key', offset);
    place = holder.keys.get(key) ?? { offset };
    holder.keys.set(key, place);
  }

  function closeHeader(): void {
    if (text[headerOffset + 1] === '[') place = addItem(place, headerOffset);
    if (!place.keys) tally('collection', headerOffset);
    place.entry = { start: headerOffset, end: headerOffset, keys };
    [table, expected] = [place, 'nothing'];
  }

  function beginValue(token: string, offset: number): void {
    const holder = open.at(-1);
    if (holder?.items) place = addItem(holder, offset);
    else place.entry = { start: keys[0]?.start ?? offset, end: offset, keys, value: offset };
    keys = [];
    expected = token === '[' ? 'value' : token === '{' ? 'key' : 'nothing';
    if (expected === 'nothing') return;
    tally('collection', offset);
    if (token === '[') place.items = [];
    open.push(place);
  }

  // With these escapes blanked, each quote that is left opens or closes a string.
  for (const { 0: token, index } of text.replace(/\\[\\"]/g, '__').matchAll(TOKENS)) {
    if (token.startsWith('#') || (token === '\n' && open.length > 0)) continue;
    const end = index + token.length;
    if (token === '\n' || token === ',') {
      [place, keys] = [open.at(-1) ?? table, []];
      expected = open.at(-1)?.items ? 'value' : 'key';
    } else if (token === '=') expected = 'value';
    else if (token === ']' && expected === 'header') closeHeader();
    else if (token === ']' || token === '}') [place, expected] = [open.pop() ?? table, 'nothing'];
    else if (token === '[' && expected === 'key') [place, expected, headerOffset] = [root, 'header', index];
    else if (expected === 'value') beginValue(token, index);
    else if (expected !== 'nothing' && token !== '[') enter(index, end);
    if (expected === 'nothing') for (const { entry } of [place, table]) if (entry) entry.end = end;
  }
  return root;
}

function keyOf(written: string): string {
  if (!/^["']/.test(written)) return written;
  if (!written.includes('\\')) return written.slice(1, -1);
  return orNothing(() => parse(`key = ${written}`).key as string) ?? written;
}
