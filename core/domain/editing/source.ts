import {
  isAlias,
  type CST,
  type Document,
  isCollection,
  isMap,
  isScalar,
  type Pair,
  type ParsedNode,
  parseDocument,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { messageOf } from '../basics/errors.ts';
import { isObject, type Json, type JsonObject } from '../basics/json.ts';
import { getOrMake } from '../basics/maps.ts';
import { withLongIntegers } from '../workflow/yaml.ts';
import { copyOf, type Key, type Path, refuse } from './edits.ts';

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** One entry of a mapping or list, and where its parts are in the text. */
export interface Entry {
  key: Key;
  keyNode?: ParsedNode;
  node: ParsedNode | null;
  inFlow: boolean;
  /** Where its key or dash begins. */
  start: number;
  /** Just past its colon or dash. */
  mark: number;
  /** Just past its value, before any comment. */
  end: number;
}

const PROPERTIES = new Set(['anchor', 'tag', 'explicit-key-ind']);

/** Unlike `trimEnd`, this leaves a no-break space, which is text to YAML. */
function lengthTrimmed(text: string): number {
  let length = text.length;
  while (length > 0 && ' \t\r\n'.includes(text.charAt(length - 1))) length--;
  return length;
}

export function isBlockScalar(node: ParsedNode | null): boolean {
  return isScalar(node) && (node.type === 'BLOCK_LITERAL' || node.type === 'BLOCK_FOLDED');
}

/** A parsed YAML text whose top level is a mapping, or empty. */
export class Source {
  readonly text: string;
  readonly document: Document.Parsed;
  readonly #entries = new Map<Collection, Map<string, Entry>>();
  #aliases?: Map<ParsedNode, Path[]>;

  constructor(text: string) {
    this.text = text;
    this.document = parseDocument(text, {
      keepSourceTokens: true,
      prettyErrors: false,
      stringKeys: true,
      schema: 'core',
      resolveKnownTags: false,
      customTags: withLongIntegers,
    });
  }

  /** A fresh copy of the data. Throws `edit-refused` when the text is broken. */
  value(): JsonObject {
    const [error] = this.document.errors;
    if (error) refuse([], `it is not valid YAML (${error.message}). Fix the text first.`);
    let value: Json;
    try {
      value = copyOf((this.document.toJS({ maxAliasCount: 10_000 }) as Json) ?? {});
    } catch (error) {
      refuse([], `its aliases cannot be followed (${messageOf(error)}).`);
    }
    return isObject(value) ? value : refuse([], 'its top level is not a mapping.');
  }

  entries(collection: Collection): Entry[] {
    return [...this.#entriesByKey(collection).values()];
  }

  /** The entries along `path`, as far as the text spells it out: an alias ends the trail early. */
  trail(path: Path): Entry[] {
    const trail: Entry[] = [];
    let node = this.document.contents;
    for (const key of path) {
      const entry = isCollection(node) ? this.#entriesByKey(node).get(String(key)) : undefined;
      if (!entry) break;
      trail.push(entry);
      node = entry.node;
    }
    return trail;
  }

  /** The places that are aliases of `node`. */
  aliasesOf(node: ParsedNode): Path[] {
    return (this.#aliases ??= this.#findAliases()).get(node) ?? [];
  }

  lineStart(offset: number): number {
    const start = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    return start === 0 && this.text.startsWith('\uFEFF') ? 1 : start;
  }

  /** Where the line's break begins. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf('\n', offset);
    return end < 0 ? this.text.length : end - Number(this.text[end - 1] === '\r');
  }

  column(offset: number): number {
    return offset - this.lineStart(offset);
  }

  beginsLine(offset: number): boolean {
    return this.text.slice(this.lineStart(offset), offset).trim() === '';
  }

  /** What the sticky `pattern` matches at `offset`. */
  match(pattern: RegExp, offset: number): string | undefined {
    pattern.lastIndex = offset;
    return pattern.exec(this.text)?.[0];
  }

  /** The start of an entry's first line, or of the comments directly above it. */
  head({ start }: Entry): number {
    const comment = `${' '.repeat(this.column(start))}#`;
    let head = this.lineStart(start);
    while (head > 1 && this.text.startsWith(comment, this.lineStart(head - 1))) head = this.lineStart(head - 1);
    return head;
  }

  /** The end of an entry's last line, or of the comments indented under it. */
  tail({ start, end }: Entry): number {
    const tail = this.lineEnd(end);
    return (
      tail + (this.match(new RegExp(`(?:\\r?\\n {${this.column(start) + 1},}#[^\\r\\n]*)*`, 'y'), tail)?.length ?? 0)
    );
  }

  #entriesByKey(collection: Collection): Map<string, Entry> {
    return getOrMake(this.#entries, collection, () => {
      const list = isMap(collection) ? this.#pairs(collection) : this.#items(collection);
      return new Map(list.map((entry) => [String(entry.key), entry]));
    });
  }

  #pairs(map: YAMLMap.Parsed): Entry[] {
    return map.items.map(({ key, value, srcToken }: Pair<ParsedNode, ParsedNode | null>) => {
      const colon = srcToken?.sep?.find(({ type }) => type === 'map-value-ind');
      const mark = colon ? colon.offset + 1 : key.range[1];
      return {
        key: isScalar(key) ? String(key.value) : '',
        keyNode: key,
        node: value,
        inFlow: map.flow === true,
        start: srcToken?.start.find(({ type }) => PROPERTIES.has(type))?.offset ?? key.range[0],
        mark,
        end: this.#endOf(value, mark),
      };
    });
  }

  #items(list: YAMLSeq.Parsed): Entry[] {
    const inFlow = list.flow === true;
    const opens = ({ type }: CST.SourceToken): boolean => (inFlow ? PROPERTIES.has(type) : type === 'seq-item-ind');
    const tokens = (list.srcToken?.items ?? []) as CST.CollectionItem[];
    const written = tokens.filter((token) => token.value ?? token.sep ?? token.start.some(opens));
    return list.items.map((node, key) => {
      const start = written[key]?.start.find(opens)?.offset ?? node.range[0];
      const mark = inFlow ? start : start + 1;
      return { key, node, inFlow, start, mark, end: this.#endOf(node, mark) };
    });
  }

  #endOf(node: ParsedNode | null, mark: number): number {
    if (!node) return mark;
    if (isCollection(node) && !node.flow) return this.entries(node).at(-1)?.end ?? mark;
    const written = this.text.slice(mark, node.range[1]);
    if (!isBlockScalar(node)) return mark + lengthTrimmed(written);
    // Under "keep" chomping the blank lines at the end are part of the value.
    const keeps = this.match(/.\d?\+/y, node.range[0]) !== undefined;
    return keeps ? mark + written.replace(/\r?\n$/, '').length : this.lineEnd(mark + lengthTrimmed(written));
  }

  #findAliases(): Map<ParsedNode, Path[]> {
    const anchors = new Map<string, ParsedNode>();
    const found = new Map<ParsedNode, Path[]>();
    const walk = (node: ParsedNode | null, path: Path): void => {
      if (node?.anchor) anchors.set(node.anchor, node);
      if (isCollection(node)) for (const entry of this.entries(node)) walk(entry.node, [...path, entry.key]);
      const target = isAlias(node) && anchors.get(node.source);
      if (target) found.set(target, [...(found.get(target) ?? []), path]);
    };
    walk(this.document.contents, []);
    return found;
  }
}

/** The nodes at or below `node` that carry an anchor. */
export function anchoredWithin(node: ParsedNode | null): ParsedNode[] {
  const anchored: ParsedNode[] = [];
  visit(node, {
    Value(_, found) {
      if (found.anchor) anchored.push(found as ParsedNode);
    },
  });
  return anchored;
}
