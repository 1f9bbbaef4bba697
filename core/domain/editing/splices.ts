import { isCollection, isMap, isScalar, isSeq } from 'yaml';
import type { Json } from '../basics/json.ts';
import { type Path, refuse, type EntryChange } from './edits.ts';
import { fold, inlineString } from './scalars.ts';
import { type Entry, isBlockScalar, type Source } from './source.ts';
import type { Precedent, Writer } from './writer.ts';

export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The usual order of the keys of the mapping at `path`. A new key goes after the last one that precedes it. */
export type KeyOrder = (path: Path) => readonly string[] | undefined;

const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });
const deletion = (start: number, end: number): Splice => ({ start, end, text: '' });
const BLANK_LINE = /\r?\n[ \t]*(?=\r?\n)/y;

/** Splices must not overlap. Insertions at one offset keep their order. */
export function splice(text: string, splices: readonly Splice[]): string {
  let result = '';
  let done = 0;
  for (const { start, end, text: inserted } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, start) + inserted;
    done = end;
  }
  return result + text.slice(done);
}

/** Works out which ranges of one parsed text a step replaces, and with what. */
export class Splicer {
  readonly #source: Source;
  readonly #writer: Writer;
  readonly #keyOrder?: KeyOrder;

  constructor(source: Source, writer: Writer, keyOrder?: KeyOrder) {
    this.#source = source;
    this.#writer = writer;
    this.#keyOrder = keyOrder;
  }

  splicesOf(step: EntryChange): Splice[] {
    const source = this.#source;
    const holder = source.trail(step.parent).at(-1);
    const collection = holder ? holder.node : source.document.contents;
    const entries = isCollection(collection) ? source.entries(collection) : [];
    const path = [...step.parent, isSeq(collection) ? Number(step.key) : String(step.key)];
    const index = entries.findIndex(({ key }) => key === path.at(-1));
    const entry = entries[index];

    if (step.op === 'add') {
      if (entries.length > 0) return this.#add(entries, path, step.value);
      return this.#fill(holder, step.parent, isSeq(collection) ? [step.value] : { [step.key]: step.value });
    }
    if (!entry) refuse(path, 'it is not written out in the file. Change it in the text.');
    switch (step.op) {
      case 'replace':
        return this.replace(entry, path, step.value);
      case 'delete':
        if (entries.length === 1) return this.#fill(holder, step.parent, isMap(collection) ? {} : []);
        return entry.inFlow
          ? this.#deleteFlow(entry, entries[index - 1], entries[index + 1])
          : this.#deleteBlock(entry, index, entries[index + 1]);
      case 'move':
        return this.#move(entries, index, step.to);
      case 'rename': {
        const [start = entry.start, end = entry.start] = entry.keyNode?.range ?? [];
        return [
          { start, end, text: this.#writer.key(step.to, isScalar(entry.keyNode) ? entry.keyNode.type : undefined) },
        ];
      }
    }
  }

  replace(entry: Entry, path: Path, value: Json): Splice[] {
    const source = this.#source;
    const { node, mark, end } = entry;
    const precedent = this.#precedentOf(entry);
    // The space after the colon and an anchor stay; a tag would change the meaning of the new value.
    const start = node && !node.tag && node.range[0] < end ? node.range[0] : undefined;

    if (entry.inFlow) {
      const text = this.#writer.inline(value, path, true, precedent.type);
      const lead = !entry.keyNode ? '' : source.text[mark - 1] === ':' ? ' ' : ': ';
      return [start === undefined ? { start: mark, end, text: lead + text } : { start, end, text }];
    }
    const { head, body } = this.#writer.blockValue(value, path, source.column(entry.start), precedent);
    const headEnd = source.lineEnd(mark);
    if (start !== undefined && isBlockScalar(node) && start < headEnd) {
      const header = source.match(/\S+/y, start) ?? '';
      return [
        { start: mark, end: start + header.length, text: head },
        { start: headEnd, end: source.lineEnd(end), text: body },
      ];
    }
    if (isBlockScalar(node) || (isCollection(node) && !node.flow)) {
      const comment = entry.keyNode ? (source.match(/[ \t]+#[^\r\n]*/y, mark) ?? '') : '';
      return [{ start: mark, end: source.tail(entry), text: head + comment + body }];
    }
    const isInline = head !== '' && body === '' && (typeof value !== 'object' || /^ [[{]/.test(head));
    if (start !== undefined && isInline) {
      return [{ start, end, text: this.#rewrapped(value, entry, precedent) ?? head.slice(1) }];
    }
    return [{ start: mark, end, text: head }, insertion(source.lineEnd(end), body)];
  }

  #precedentOf({ node, end }: Entry): Precedent {
    if (!isScalar(node) || typeof node.value !== 'string') return {};
    const [first = '', ...rest] = this.#source.text.slice(node.range[0], end).split(/\r?\n/);
    const column = rest.find((line) => line.trim())?.search(/[^ ]/);
    const lines = (isBlockScalar(node) ? rest : [first, ...rest]).map((line) => line.trim());
    return { type: node.type, wrapping: { value: node.value, lines }, column };
  }

  /** A plain scalar that ran over several lines goes on doing so. */
  #rewrapped(value: Json, entry: Entry, { type, wrapping, column }: Precedent): string | undefined {
    if (type !== 'PLAIN' || column === undefined || entry.inFlow || typeof value !== 'string') return undefined;
    return inlineString(value, false) === value ? fold(value, wrapping).join(this.#writer.newline(column)) : undefined;
  }

  /** Gives a collection its first entry, or takes its last. */
  #fill(holder: Entry | undefined, path: Path, value: Json): Splice[] {
    if (holder) return this.replace(holder, path, value);
    const { text, document } = this.#source;
    const { eol } = this.#writer.style;
    const lines = Object.entries(value ?? {}).map(([key, member]) => this.#writer.blockEntry(member, [key], 0));
    const written = lines.map(({ head, body }) => head + body).join(eol);
    if (!isMap(document.contents))
      return [insertion(text.length, (/(^\uFEFF?|\n)$/.test(text) ? '' : eol) + written + eol)];
    const [start, end] = document.contents.range;
    return [{ start, end: start + text.slice(start, end).trimEnd().length, text: written }];
  }

  #add(entries: Entry[], path: Path, value: Json): Splice[] {
    const source = this.#source;
    const index = this.#placeOf(entries, path);
    const neighbour = entries[Math.max(0, index - 1)] as Entry;
    const column = source.column(neighbour.start);
    if (neighbour.inFlow) return this.#addFlow(neighbour, index === 0, this.#writer.flowEntry(value, path));

    const { node } = neighbour;
    // In a list, the item beside it is a better example than the first in the file.
    const writer =
      !neighbour.keyNode && isCollection(node) ? this.#writer.following(path, node.flow === true) : this.#writer;
    const { head, body } = writer.blockEntry(value, path, column);
    const spaced = entries[Math.min(Math.max(0, index - 1), entries.length - 2)];
    const gap = spaced && source.match(BLANK_LINE, source.tail(spaced)) ? this.#writer.style.eol : '';
    const newline = gap + this.#writer.newline(column);
    if (index > 0) return [insertion(source.tail(neighbour), newline + head + body)];
    // Comments above the first key of a file are about the file; elsewhere they are about the entry.
    const top =
      path.length > 1 && source.beginsLine(neighbour.start) ? source.head(neighbour) + column : neighbour.start;
    return [insertion(top, head + body + newline)];
  }

  #placeOf(entries: Entry[], path: Path): number {
    const key = path.at(-1) ?? '';
    if (typeof key === 'number') return key;
    const order = this.#keyOrder?.(path.slice(0, -1)) ?? [];
    const later = new Set(order.slice(order.indexOf(key) + 1));
    return order.includes(key) ? entries.findLastIndex((entry) => !later.has(String(entry.key))) + 1 : entries.length;
  }

  #addFlow(neighbour: Entry, before: boolean, text: string): Splice[] {
    const source = this.#source;
    const ownLine = source.beginsLine(neighbour.start);
    const space = ownLine ? this.#writer.newline(source.column(neighbour.start)) : ' ';
    if (before) return [insertion(neighbour.start, `${text},${space}`)];
    const commented = ownLine ? source.match(/[ \t]*,?[ \t]+#/y, neighbour.end) : undefined;
    if (commented === undefined) return [insertion(neighbour.end, `,${space}${text}`)];
    const below = source.lineEnd(neighbour.end);
    return commented.includes(',')
      ? [insertion(below, `${space}${text},`)]
      : [insertion(neighbour.end, ','), insertion(below, space + text)];
  }

  #deleteFlow(entry: Entry, previous: Entry | undefined, next: Entry | undefined): Splice[] {
    const source = this.#source;
    const [start, end] = next ? [entry.start, next.start] : [previous?.end ?? entry.start, entry.end];
    const between = next ? source.text.slice(entry.end, end) : source.text.slice(start, entry.start);
    if (!between.includes('#')) return [deletion(start, end)];
    // Spare the neighbour's comment. The comma that this may leave at the end is allowed.
    const rest = source.match(/[ \t]*,?[ \t]*(#[^\r\n]*)?(?=\r?\n)/y, entry.end);
    if (rest !== undefined && source.beginsLine(entry.start)) {
      return [deletion(source.lineEnd(source.lineStart(entry.start) - 1), entry.end + rest.length)];
    }
    return [deletion(entry.start, entry.end + (source.match(/\s*,/y, entry.end)?.length ?? 0))];
  }

  #deleteBlock(entry: Entry, index: number, next: Entry | undefined): Splice[] {
    const source = this.#source;
    const tail = source.tail(entry);
    if (index === 0 && next) {
      const blank = source.match(/\s*/y, tail) ?? '';
      return [deletion(entry.start, tail + blank.length)];
    }
    const breakAbove = source.lineEnd(source.lineStart(entry.start) - 1);
    const lineAbove = source.lineStart(breakAbove);
    // Of the blank lines on both sides, one is enough.
    const dropBlank = source.beginsLine(breakAbove) && (!next || source.match(BLANK_LINE, tail));
    return [deletion(dropBlank ? source.lineEnd(lineAbove - 1) : breakAbove, tail)];
  }

  /** Entries trade places as written, with their comments. */
  #move(entries: Entry[], from: number, to: number): Splice[] {
    const source = this.#source;
    const affected = entries.slice(Math.min(from, to), Math.max(from, to) + 1);
    const ranges = affected.map((entry) => {
      if (entry.inFlow) return { start: entry.start, end: entry.end };
      const start = source.beginsLine(entry.start) ? source.head(entry) + source.column(entry.start) : entry.start;
      return { start, end: source.tail(entry) };
    });
    const texts = ranges.map(({ start, end }) => source.text.slice(start, end));
    return ranges.map((range, index) => ({
      ...range,
      text: texts.at((index + (from < to ? 1 : -1)) % texts.length) ?? '',
    }));
  }
}
