import { parse } from 'smol-toml';

// Where things are in a TOML text, and how many there are. A parser that keeps positions takes a kilobyte of memory
// for each character of a dense file, and the one that keeps none cannot be stopped at a limit.

const TOKENS = /#[^\n]*|"""[^]*?(?:"{3,5}|$)|'''[^]*?(?:'{3,5}|$)|"[^"\n]*"?|'[^'\n]*'?|[^\s"'#.,=[\]{}]+|[,=[\]{}\n]/g;

/** Where a value's key, or an array's item, is first written. */
export interface Place {
  offset: number;
  keys?: Map<string, Place>;
  items?: Place[];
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

  function addItem(array: Place, offset: number): Place {
    tally('item', offset);
    const item = { offset };
    (array.items ??= []).push(item);
    return item;
  }

  function enter(key: string, offset: number): void {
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
    [table, expected] = [place, 'nothing'];
  }

  function beginValue(token: string, offset: number): void {
    const holder = open.at(-1);
    if (holder?.items) place = addItem(holder, offset);
    expected = token === '[' ? 'value' : token === '{' ? 'key' : 'nothing';
    if (expected === 'nothing') return;
    tally('collection', offset);
    if (token === '[') place.items = [];
    open.push(place);
  }

  // With these escapes blanked, each quote that is left opens or closes a string.
  for (const { 0: token, index } of text.replace(/\\[\\"]/g, '__').matchAll(TOKENS)) {
    if (token.startsWith('#') || (token === '\n' && open.length > 0)) continue;
    if (token === '\n' || token === ',') {
      place = open.at(-1) ?? table;
      expected = open.at(-1)?.items ? 'value' : 'key';
    } else if (token === '=') expected = 'value';
    else if (token === ']' && expected === 'header') closeHeader();
    else if (token === ']' || token === '}') [, expected] = [open.pop(), 'nothing'];
    else if (token === '[' && expected === 'key') [place, expected, headerOffset] = [root, 'header', index];
    else if (expected === 'value') beginValue(token, index);
    else if (expected !== 'nothing' && token !== '[') enter(keyOf(text.slice(index, index + token.length)), index);
  }
  return root;
}

function keyOf(written: string): string {
  if (!/^["']/.test(written)) return written;
  if (!written.includes('\\')) return written.slice(1, -1);
  try {
    return parse(`key = ${written}`).key as string;
  } catch {
    return written;
  }
}
