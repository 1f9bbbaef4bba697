import type { Scalar } from 'yaml';
import { isObject, type Json } from '../basics/json.ts';
import type { Key, Path } from './edits.ts';
import { blockString, inlineString, type Wrapping } from './scalars.ts';
import { roleOf, type Style } from './style.ts';

const FLOW_WIDTH = 100;

/** A value in a block collection. A comment on its first line belongs between the two parts. */
export interface Written {
  /** What follows the colon or dash, with its leading space. */
  head: string;
  /** The lines below, each with the break before it. */
  body: string;
}

/** How the value being replaced was written. */
export interface Precedent {
  type?: Scalar.Type;
  wrapping?: Wrapping;
  /** The column of a block scalar's lines. */
  column?: number;
}

/** Writes new values in a file's style. */
export class Writer {
  readonly style: Style;
  readonly #blockScalars: boolean;

  constructor(style: Style, { blockScalars }: { blockScalars: boolean }) {
    this.style = style;
    this.#blockScalars = blockScalars;
  }

  /** A writer for which collections in the role of `path` are, or are not, written in brackets. */
  following(path: Path, flow: boolean): Writer {
    const style = { ...this.style, flow: new Map(this.style.flow).set(roleOf(path), flow) };
    return new Writer(style, { blockScalars: this.#blockScalars });
  }

  newline(column: number): string {
    return this.style.eol + ' '.repeat(column);
  }

  key(key: Key, type?: Scalar.Type): string {
    return inlineString(String(key), true, type ?? (this.style.quotedKeys ? 'QUOTE_DOUBLE' : 'PLAIN'));
  }

  /** A value on one line. */
  inline(value: Json, path: Path, inFlow: boolean, type?: Scalar.Type): string {
    if (typeof value === 'string') return inlineString(value, inFlow, type ?? this.#stringType(path));
    if (typeof value !== 'object' || value === null) return JSON.stringify(value);
    const members = membersOf(value).map(([key, member]) => this.flowEntry(member, [...path, key]));
    const padding = members.length === 0 ? '' : this.style[isObject(value) ? 'mapPadding' : 'listPadding'];
    const inner = padding + members.join(', ') + padding;
    return isObject(value) ? `{${inner}}` : `[${inner}]`;
  }

  flowEntry(value: Json, path: Path): string {
    const key = path.at(-1);
    return (typeof key === 'string' ? `${this.key(key)}: ` : '') + this.inline(value, path, true);
  }

  /** A whole entry of a block collection, from its key or dash at `column`. */
  blockEntry(value: Json, path: Path, column: number): Written {
    const key = path.at(-1);
    const { head, body } = this.blockValue(value, path, column);
    return { head: (typeof key === 'string' ? `${this.key(key)}:` : '-') + head, body };
  }

  /** The value of an entry whose key or dash is at `column`. */
  blockValue(value: Json, path: Path, column: number, precedent: Precedent = {}): Written {
    const inList = typeof path.at(-1) === 'number';
    if (value === null && !inList) return { head: '', body: '' };
    const block = typeof value === 'string' && this.#blockString(value, path, precedent);
    if (block) {
      const newline = this.newline(precedent.column ?? column + this.style.indent);
      return {
        head: ` ${block.header}`,
        body: block.lines.map((line) => (line ? newline + line : this.style.eol)).join(''),
      };
    }
    if (typeof value !== 'object' || value === null || this.#fitsFlow(value, path)) {
      return { head: ` ${this.inline(value, path, false, precedent.type)}`, body: '' };
    }
    const inner = column + (inList ? 2 : this.style[isObject(value) ? 'indent' : 'listIndent']);
    const entries = membersOf(value).map(([key, member]) => this.blockEntry(member, [...path, key], inner));
    const first = inList ? entries.shift() : undefined;
    const below = entries.map(({ head, body }) => this.newline(inner) + head + body).join('');
    return { head: first ? ` ${first.head}` : '', body: (first?.body ?? '') + below };
  }

  #stringType(path: Path): Scalar.Type | undefined {
    return this.style.quotedKeys ? 'QUOTE_DOUBLE' : this.style.strings.get(roleOf(path));
  }

  #blockString(text: string, path: Path, precedent: Precedent): ReturnType<typeof blockString> {
    const type = precedent.type ?? this.#stringType(path);
    const wanted = text.includes('\n') || (type?.startsWith('BLOCK') && (precedent.type || text.includes(' ')));
    const folded = type === 'BLOCK_FOLDED' && (precedent.type !== undefined || !text.includes('\n'));
    return wanted && this.#blockScalars ? blockString(text, folded, precedent.wrapping) : undefined;
  }

  /** As the file writes such values. With no example, brackets are for lists of names and mappings of numbers. */
  #fitsFlow(value: Json[] | Record<string, Json>, path: Path): boolean {
    const members = Object.values(value);
    if (members.length === 0) return true;
    const isSmall = (member: Json): boolean =>
      Array.isArray(value) ? typeof member === 'string' && !member.includes(' ') : typeof member === 'number';
    if (!(this.style.flow.get(roleOf(path)) ?? members.every(isSmall))) return false;
    const text = this.inline(value, path, true);
    return text.length <= FLOW_WIDTH && !text.includes('\\n');
  }
}

function membersOf(value: Json[] | Record<string, Json>): [Key, Json][] {
  return Array.isArray(value) ? [...value.entries()] : Object.entries(value);
}
