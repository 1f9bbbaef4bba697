import { type AST, getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { isObject, type Json, type JsonObject } from '../pure/json.ts';

type Path = readonly string[];

/** A `key = value` line, with its whole path and the length of the part that its table's header gives. */
interface Pair {
  node: AST.TOMLKeyValue;
  path: Path;
  depth: number;
}

/** Sets the value at `path`, or with `undefined` removes it. Every byte that does not spell that value stays. */
export function spliceToml(text: string, path: Path, value: Json | undefined): string {
  if (text.startsWith('\uFEFF')) return `\uFEFF${spliceToml(text.slice(1), path, value)}`;
  const { pairs, tables } = outline(text);

  const holder = pairs.find((pair) => startsWith(path, pair.path));
  if (holder && (value !== undefined || holder.path.length < path.length)) {
    const [start, end] = holder.node.value.range;
    const changed = withValue(getStaticTOMLValue(holder.node.value) as Json, path.slice(holder.path.length), value);
    return text.slice(0, start) + inline(changed!) + text.slice(end);
  }

  const part = [...tables, ...pairs].find((each) => startsWith(each.path, path));
  if (part) return spliceToml(withoutLines(text, part.node), path, value);
  if (value === undefined) return text;

  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const parent = path.slice(0, -1);
  const line = (depth: number): string => `${dotted(path.slice(depth))} = ${inline(value)}`;
  const after = (node: AST.TOMLNode, added: string): string => {
    const end = lineEnd(text, node.range[1]);
    return text.slice(0, end) + eol + added + text.slice(end);
  };
  const sibling = pairs.findLast((pair) => pair.depth <= parent.length && startsWith(pair.path, parent));
  if (sibling)
    return after(
      sibling.node,
      text.slice(lineStart(text, sibling.node.range[0]), sibling.node.range[0]) + line(sibling.depth),
    );
  const table = tables.find((each) => each.path.length === parent.length && startsWith(each.path, parent));
  if (table) return after(table.node.key, line(parent.length));
  if (parent.length === 0) return line(0) + eol + (text && eol) + text;
  const gap = text === '' || text.endsWith(eol + eol) ? '' : eol.repeat(text.endsWith(eol) ? 1 : 2);
  return `${text}${gap}[${dotted(parent)}]${eol}${line(parent.length)}${eol}`;
}

function outline(text: string): { pairs: Pair[]; tables: { node: AST.TOMLTable; path: Path }[] } {
  const { body } = parseTOML(text, { tomlVersion: '1.1' }).body[0];
  const pairOf = (node: AST.TOMLKeyValue, table: Path): Pair => ({
    node,
    path: [...table, ...getStaticTOMLValue(node.key)],
    depth: table.length,
  });
  const tables = body
    .filter((node) => node.type === 'TOMLTable')
    .map((node) => ({ node, path: node.resolvedKey.map(String) }));
  const pairs = [
    ...body.filter((node) => node.type === 'TOMLKeyValue').map((node) => pairOf(node, [])),
    ...tables.flatMap(({ node, path }) => node.body.map((pair) => pairOf(pair, path))),
  ];
  return { pairs, tables };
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

/** A table takes the blank line above it along. */
function withoutLines(text: string, node: AST.TOMLTable | AST.TOMLKeyValue): string {
  const before = text.slice(0, lineStart(text, node.range[0]));
  const rest = text.slice(lineEnd(text, node.range[1])).replace(/^\r?\n/, '');
  return (node.type === 'TOMLTable' ? before.replace(/(?<=\n)\r?\n$/, '') : before) + rest;
}

function withValue(old: Json | undefined, [key, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const table: JsonObject = isObject(old) ? { ...old } : {};
  const changed = withValue(table[key], rest, value);
  if (changed === undefined) delete table[key];
  else table[key] = changed;
  return table;
}

function dotted(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(key) ? key : inline(key))).join('.');
}

function inline(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  // JSON spells strings, numbers and booleans as TOML does, but for one character that TOML wants escaped.
  if (!isObject(value)) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const members = Object.entries(value).map(([key, member]) => `${dotted([key])} = ${inline(member)}`);
  return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
}
