import { type AST, getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { canonicalJson, isObject, type Json } from '#core/domain/basics/json.ts';
import { splice } from '#core/domain/editing/splices.ts';

type Path = readonly string[];

/** A table's header or a `key = value`, with its whole path and the length of the part that its key leaves unsaid. */
interface Part<Node = AST.TOMLTable | AST.TOMLKeyValue> {
  node: Node;
  path: Path;
  depth: number;
}

type Pair = Part<AST.TOMLKeyValue>;

/** Sets the value at `path`, or with `undefined` removes it. Every byte that does not spell what changes stays. */
export function spliceToml(text: string, path: Path, value: Json | undefined): string {
  if (text.startsWith('\uFEFF')) return `\uFEFF${spliceToml(text.slice(1), path, value)}`;
  const { root, pairs, tables } = outline(text);
  const old = path.reduce<Json | undefined>(memberOf, root);
  if (canonicalJson(old) === canonicalJson(value)) return text;
  if (isObject(old) && isObject(value) && Object.keys(value).length > 0) {
    return Object.keys({ ...value, ...old }).reduce(
      (sum, key) => spliceToml(sum, [...path, key], memberOf(value, key)),
      text,
    );
  }

  const holder = pairs.findLast((pair) => startsWith(path, pair.path));
  if (holder?.path.length === path.length && value !== undefined) return replaced(text, holder.node.value, value);
  const part = [...tables, ...pairs].find((each) => startsWith(each.path, path));
  if (part) return spliceToml(without(text, part.node), path, value);
  if (value === undefined) return text;
  return holder
    ? addedInline(text, holder.node.value, path.slice(holder.path.length), value)
    : addedLine(text, pairs, tables, path, value);
}

/** Gives the last key of `path` a new name, in each place that spells it. */
export function renameTomlKey(text: string, path: Path, name: string): string {
  if (text.startsWith('\uFEFF')) return `\uFEFF${renameTomlKey(text.slice(1), path, name)}`;
  const { pairs, tables } = outline(text);
  const keys = [...tables, ...pairs]
    .filter((part) => startsWith(part.path, path))
    .flatMap(({ node, depth }) => node.key.keys[path.length - 1 - depth] ?? []);
  return splice(
    text,
    keys.map(({ type, range: [start, end] }) => ({
      start,
      end,
      text: type === 'TOMLBare' ? dotted([name]) : inline(name, text[start]),
    })),
  );
}

/** A pair comes ahead of those in its inline table. */
function outline(text: string): { root: Json; pairs: Pair[]; tables: Part<AST.TOMLTable>[] } {
  const program = parseTOML(text, { tomlVersion: '1.1' });
  const { body } = program.body[0];
  const pairsOf = (node: AST.TOMLKeyValue, table: Path): Pair[] => {
    const path = [...table, ...getStaticTOMLValue(node.key)];
    const inner = node.value.type === 'TOMLInlineTable' ? node.value.body : [];
    return [{ node, path, depth: table.length }, ...inner.flatMap((pair) => pairsOf(pair, path))];
  };
  const tables = body
    .filter((node) => node.type === 'TOMLTable')
    .map((node) => ({ node, path: node.resolvedKey.map(String), depth: 0 }));
  const pairs = [
    ...body.filter((node) => node.type === 'TOMLKeyValue').flatMap((node) => pairsOf(node, [])),
    ...tables.flatMap(({ node, path }) => node.body.flatMap((pair) => pairsOf(pair, path))),
  ];
  return { root: getStaticTOMLValue(program) as Json, pairs, tables };
}

function replaced(text: string, { range: [start, end] }: AST.TOMLNode, value: Json): string {
  return text.slice(0, start) + inline(value, text[start]) + text.slice(end);
}

function addedLine(text: string, pairs: Pair[], tables: Part[], path: Path, value: Json): string {
  const eol = eolOf(text);
  const parent = path.slice(0, -1);
  const line = (depth: number): string => `${dotted(path.slice(depth))} = ${inline(value)}`;
  const sibling = pairs.findLast((pair) => pair.depth <= parent.length && startsWith(pair.path, parent));
  if (sibling) return withLineBelow(text, sibling.node, line(sibling.depth));
  const table = tables.find((each) => each.path.length === parent.length && startsWith(each.path, parent));
  if (table) return withLineBelow(text, table.node, line(parent.length));
  if (parent.length === 0) return line(0) + eol + (text && eol) + text;
  const gap = text === '' || text.endsWith(eol + eol) ? '' : eol.repeat(text.endsWith(eol) ? 1 : 2);
  return `${text}${gap}[${dotted(parent)}]${eol}${line(parent.length)}${eol}`;
}

function addedInline(text: string, table: AST.TOMLContentNode, path: Path, value: Json): string {
  const last = table.type === 'TOMLInlineTable' ? table.body.at(-1) : undefined;
  if (!last)
    return replaced(
      text,
      table,
      path.reduceRight<Json>((inner, key) => ({ [key]: inner }), value),
    );
  const pair = `${dotted(path)} = ${inline(value)}`;
  const end = last.range[1];
  if (!hasOwnLines(text, last)) return `${text.slice(0, end)}, ${pair}${text.slice(end)}`;
  if (text.slice(end).trimStart().startsWith(',')) return withLineBelow(text, last, `${pair},`);
  return splice(withLineBelow(text, last, pair), [{ start: end, end, text: ',' }]);
}

/** A table takes the blank line above it along, and a pair in an inline table its comma. */
function without(text: string, node: Part['node']): string {
  const [start, end] = node.range;
  if (node.parent.type === 'TOMLInlineTable' && !hasOwnLines(text, node)) {
    const { body } = node.parent;
    const index = body.findIndex((pair) => pair === node);
    const [previous, next] = [body[index - 1], body[index + 1]];
    if (next) return text.slice(0, start) + text.slice(next.range[0]);
    return previous ? text.slice(0, previous.range[1]) + text.slice(end) : replaced(text, node.parent, {});
  }
  const before = text.slice(0, lineStart(text, start));
  const rest = text.slice(lineEnd(text, end)).replace(/^\r?\n/, '');
  return (node.type === 'TOMLTable' ? before.replace(/(?<=\n)\r?\n$/, '') : before) + rest;
}

/** Whether a pair shares its lines with nothing but its own comma and comment. */
function hasOwnLines(text: string, { range: [start, end] }: AST.TOMLNode): boolean {
  const isFirst = text.slice(lineStart(text, start), start).trim() === '';
  return isFirst && /^[ \t]*,?[ \t]*(#.*)?\r?\n(?!\s*,)/.test(text.slice(end));
}

/** The new line is indented as `node` is. */
function withLineBelow(text: string, { range: [start, end] }: AST.TOMLNode, line: string): string {
  const at = lineEnd(text, end);
  return text.slice(0, at) + eolOf(text) + text.slice(lineStart(text, start), start) + line + text.slice(at);
}

function eolOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

function memberOf(table: Json | undefined, key: string): Json | undefined {
  return isObject(table) && Object.hasOwn(table, key) ? table[key] : undefined;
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
