import { Composer, type CST, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from 'yaml';
import type { Document, ParsedNode, ScalarTag, Tags, YAMLMap } from 'yaml';
import { type Json, type JsonObject, numberFrom } from '../basics/json.ts';
import { type Diagnostic, error, type FieldPath, type Finding, type Position } from './diagnostics.ts';

export const YAML_LIMITS = { characters: 8_000_000, tokens: 1_250_000, depth: 64, aliasedCharacters: 4_000_000 };

const LONG_INTEGER: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^[-+]?\d{16,}$/,
  resolve: numberFrom,
};

/** For the library's `customTags`: an integer keeps every digit, as in `parseJson`. */
export const withLongIntegers = (tags: Tags): Tags => [LONG_INTEGER, ...tags];

/** What a value counts for against the alias limit, besides its text. */
const NODE_WEIGHT = 16;

/** What a line that YAML refuses most likely suffers from. The library's messages name only the symptom. */
const HINTS: [RegExp, string][] = [
  [/^```/, 'Remove the code fence.'],
  [/\r./, 'Save the file with LF or CRLF line endings.'],
  [/:\u00A0|^ *\u00A0/, 'Replace the non-breaking space with an ordinary one.'],
  [/^[^'"]*\$\{\{/, 'Put text that holds ${{…}} in quotes.'],
  [/^[^:]*: [^'"[{:]*:(\s|$)/, 'Put text that holds ": " in quotes.'],
];

export interface YamlSource {
  /** `undefined` when the text cannot be read; `diagnostics` then says why. An empty file is `null`. */
  value: Json | undefined;
  diagnostics: Diagnostic[];
  /** Where a field is written: a short value, else its key. A missing field gives its nearest parent. */
  locate: (field: string | FieldPath, part?: 'key' | 'value') => Position;
  place: (finding: Finding, part?: 'key' | 'value') => Diagnostic;
  /** A mapping's keys in the order written, which an object does not keep for integer-like keys. */
  keysAt: (path: FieldPath) => string[];
}

type Entry = { key?: ParsedNode; value: ParsedNode | null };
type Problem = { message: string; start: number; end: number; field?: string };

class Refusal extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

/** Reads one YAML document as JSON, within `YAML_LIMITS` and in time linear in its size. It never throws. */
export function readYaml(text: string, file: string): YamlSource {
  const lines = new LineCounter();
  lines.addNewLine(text.startsWith('\uFEFF') ? 1 : 0);
  const problems: Problem[] = [];
  const aliases = new Map<ParsedNode, ParsedNode>();
  const indexes = new Map<YAMLMap.Parsed, Map<string, Entry>>();
  let root: ParsedNode | null = null;
  let value: Json | undefined;
  try {
    const document = compose(text, lines, problems);
    root = document.contents;
    if (problems.length === 0) value = toJson(root, aliases, problems);
  } catch (thrown) {
    if (!(thrown instanceof Refusal)) throw thrown;
    problems.push({ message: thrown.message, start: thrown.offset, end: thrown.offset + 1 });
  }

  function span(start: number, end: number): Position {
    const [from, to] = [start, end].map((offset) => lines.linePos(Math.max(offset, lines.lineStarts[0]!)));
    return { line: from!.line, column: from!.col, endLine: to!.line, endColumn: to!.col };
  }

  function childrenOf(map: YAMLMap.Parsed): Map<string, Entry> {
    if (!indexes.has(map)) indexes.set(map, new Map(map.items.map((pair) => [keyText(pair.key), pair])));
    return indexes.get(map)!;
  }

  function find(path: FieldPath): Entry {
    let entry: Entry = { value: root };
    let key: string | undefined;
    for (const segment of path) {
      // A key may hold dots itself, so a segment that names nothing is joined to the next.
      key = key === undefined ? String(segment) : `${key}.${segment}`;
      const node = entry.value && (aliases.get(entry.value) ?? entry.value);
      const item = isSeq(node) ? (node.items[Number(key)] as ParsedNode | undefined) : undefined;
      const child = isMap(node) ? childrenOf(node as YAMLMap.Parsed).get(key) : item && { value: item };
      if (child) [entry, key] = [child, undefined];
    }
    return entry;
  }

  const locate: YamlSource['locate'] = (field, part = 'value') => {
    const { key, value: node } = find(typeof field === 'string' ? field.split('.') : field);
    const written = node ? text.slice(node.range[0], Math.min(node.range[1], node.range[0] + 200)) : '';
    const short = (isScalar(node) || isAlias(node)) && written !== '' && !written.includes('\n');
    if (key && (part === 'key' || !short)) return span(key.range[0], key.range[1]);
    const start = node?.range[0] ?? 0;
    return span(start, start + written.search(/\r?\n|$/));
  };

  return {
    value: problems.length === 0 ? value : undefined,
    diagnostics: problems
      .slice(0, 20)
      .map(({ message, start, end, field = '' }) => ({ ...error(field, message), file, ...span(start, end) })),
    locate,
    place: (finding, part) => ({ ...finding, file, ...locate(finding.field, part) }),
    keysAt(path) {
      const { value: found } = find(path);
      const node = found && (aliases.get(found) ?? found);
      return isMap(node) ? [...childrenOf(node as YAMLMap.Parsed).keys()] : [];
    },
  };
}

function compose(text: string, lines: LineCounter, problems: Problem[]): Document.Parsed {
  if (text.length > YAML_LIMITS.characters) {
    throw new Refusal(`The file is longer than the limit of ${YAML_LIMITS.characters} characters.`, 0);
  }
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // Each takes hundreds of bytes to parse, however short it is.
    if (++count > YAML_LIMITS.tokens)
      throw new Refusal(`The file has more than the limit of ${YAML_LIMITS.tokens} YAML tokens.`, parser.offset);
    for (const token of parser.next(lexeme)) tokens.push(token);
    // Beside the open collections, the stack holds the document and one scalar.
    if (parser.stack.length > YAML_LIMITS.depth + 2) throw tooDeep(parser.offset);
  }
  tokens.push(...parser.end());
  // The library's own check for repeated keys is quadratic, so `toJson` makes it.
  const composer = new Composer({
    uniqueKeys: false,
    schema: 'core',
    resolveKnownTags: false,
    customTags: withLongIntegers,
  });
  const [document, second] = composer.compose(tokens, true, text.length);
  // Later syntax errors mostly follow from the first.
  const [first] = document!.errors;
  const opening = first && unclosedBefore(tokens, first.pos[0]);
  if (opening) {
    const { offset, source } = opening;
    const message = `Invalid YAML: the ${source.charAt(0)} here is never closed.`;
    problems.push({ message, start: offset, end: offset + 1 });
  } else if (first) {
    const [start, end] = first.pos;
    const line = text.slice(text.lastIndexOf('\n', start) + 1).split('\n', 1)[0]!;
    const hint = HINTS.find(([sign]) => sign.test(line))?.[1];
    problems.push({ message: `Invalid YAML: ${first.message}.${hint ? ` ${hint}` : ''}`, start, end });
  } else if (second)
    throw new Refusal('The file must hold one YAML document, but a second starts here.', second.range[0]);
  return document!;
}

/** The quote or bracket that is still open at `offset`, where the parser gave up. */
function unclosedBefore(tokens: CST.Token[], offset: number): { offset: number; source: string } | undefined {
  const open: { offset: number; source: string }[] = [];
  function note(token: CST.Token | null | undefined): void {
    if (!token || token.offset > offset) return;
    if (token.type === 'flow-collection') {
      const closer = token.start.source === '{' ? '}' : ']';
      if (token.end[0]?.source !== closer) open.push(token.start);
    } else if (token.type === 'double-quoted-scalar' || token.type === 'single-quoted-scalar') {
      if (token.source.length < 2 || token.source.at(-1) !== token.source[0]) open.push(token);
    }
    if ('items' in token) for (const { key, value } of token.items) [key, value].forEach(note);
    if (token.type === 'document') note(token.value);
  }
  tokens.forEach(note);
  return open.at(-1);
}

function tooDeep(offset: number): Refusal {
  return new Refusal(`The file is nested deeper than the limit of ${YAML_LIMITS.depth} levels.`, offset);
}

function keyText(key: ParsedNode): string {
  return isScalar(key) ? key.source : '';
}

function toJson(root: ParsedNode | null, aliases: Map<ParsedNode, ParsedNode>, problems: Problem[]): Json {
  const anchors = new Map<string, ParsedNode>();
  const path: FieldPath = [];
  const open = new Set<ParsedNode>();
  let aliased = 0;
  let alias: ParsedNode | undefined;

  function report(node: ParsedNode, message: string): void {
    if (!alias) problems.push({ message, start: node.range[0], end: node.range[1], field: path.join('.') });
  }

  function expand(node: ParsedNode, name: string): Json {
    const target = aliases.get(node) ?? anchors.get(name);
    if (!target)
      throw new Refusal(
        `No anchor "&${name}" comes before this alias. Quote text that starts with "*".`,
        node.range[0],
      );
    if (open.has(target)) throw new Refusal(`The alias "*${name}" is inside its own anchor.`, node.range[0]);
    aliases.set(node, target);
    const outer = alias;
    alias ??= node;
    const copy = convert(target);
    alias = outer;
    return copy;
  }

  function child(key: string | number, node: ParsedNode | null): Json {
    path.push(key);
    const json = convert(node);
    path.pop();
    return json;
  }

  function mapping(node: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    for (const { key, value } of node.items) {
      const name = keyText(key);
      if (!isScalar(key)) report(key, 'A key must be plain text. Quote text that starts with "{" or "[".');
      else if (name === '__proto__') report(key, 'A key cannot be "__proto__".');
      else if (Object.hasOwn(object, name)) report(key, `The key "${name}" is written twice.`);
      else {
        if (key.anchor || alias) convert(key);
        object[name] = child(name, value);
      }
    }
    return object;
  }

  function convert(node: ParsedNode | null): Json {
    if (node === null) return null;
    if (path.length > YAML_LIMITS.depth) throw tooDeep((alias ?? node).range[0]);
    if (isAlias(node)) return expand(node, node.source);
    if (alias) {
      aliased += NODE_WEIGHT + (isScalar(node) ? node.source.length : 0);
      if (aliased > YAML_LIMITS.aliasedCharacters) {
        throw new Refusal(
          `Aliases repeat more than the limit of ${YAML_LIMITS.aliasedCharacters} characters.`,
          alias.range[0],
        );
      }
    } else if (node.anchor) anchors.set(node.anchor, node);
    if (isScalar(node)) return node.value as Json;
    if (node.anchor) open.add(node);
    const json = isMap(node) ? mapping(node) : node.items.map((item, index) => child(index, item));
    if (node.anchor) open.delete(node);
    return json;
  }

  return convert(root);
}
