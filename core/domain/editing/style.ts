import { isCollection, isMap, isScalar, isSeq, type ParsedNode, type Scalar } from 'yaml';
import type { Path } from './edits.ts';
import type { Source } from './source.ts';

/** How a file is written, so that new text can look like the old. */
export interface Style {
  eol: string;
  indent: number;
  /** How far the dashes of a list stand in from its key. */
  listIndent: number;
  mapPadding: string;
  listPadding: string;
  /** Every key is in double quotes, as in JSON. */
  quotedKeys: boolean;
  /** Whether the first collection in each role is written in brackets. */
  flow: Map<string, boolean>;
  /** How the first string in each role is written. */
  strings: Map<string, Scalar.Type | undefined>;
}

/** What makes places comparable: `transitions` for every such list, and `transitions[]` for their entries. */
export function roleOf(path: Path): string {
  const key = path.at(-1);
  return typeof key === 'number' ? `${roleOf(path.slice(0, -1))}[]` : (key ?? '');
}

export function styleOf(source: Source): Style {
  const { text } = source;
  const found: Partial<Style> = {};
  const flow: Style['flow'] = new Map();
  const strings: Style['strings'] = new Map();

  const walk = (node: ParsedNode | null, path: Path, keyColumn?: number): void => {
    const role = roleOf(path);
    if (isScalar(node) && typeof node.value === 'string' && !strings.has(role)) strings.set(role, node.type);
    if (!isCollection(node)) return;
    const entries = source.entries(node);
    const [first] = entries;
    if (!first) return;
    if (!flow.has(role)) flow.set(role, first.inFlow);
    if (isMap(node)) found.quotedKeys ??= text[first.start] === '"';
    if (first.inFlow && !source.beginsLine(first.start)) {
      found[isSeq(node) ? 'listPadding' : 'mapPadding'] ??= text[first.start - 1] === ' ' ? ' ' : '';
    } else if (!first.inFlow && keyColumn !== undefined) {
      found[isSeq(node) ? 'listIndent' : 'indent'] ??= source.column(first.start) - keyColumn;
    }
    for (const entry of entries) {
      walk(entry.node, [...path, entry.key], isMap(node) && !entry.inFlow ? source.column(entry.start) : undefined);
    }
  };
  walk(source.document.contents, []);

  const eol = /\r?\n/.exec(text)?.[0] ?? '\n';
  const indent = found.indent ?? 2;
  return {
    eol,
    indent,
    listIndent: indent,
    mapPadding: ' ',
    listPadding: '',
    quotedKeys: false,
    flow,
    strings,
    ...found,
  };
}
