import { parse, TomlError } from 'smol-toml';
import { type AST, parseTOML } from 'toml-eslint-parser';
import * as z from 'zod';
import { messageOf } from './errors.ts';
import { didYouMean } from './suggest.ts';

export type KeyPath = readonly PropertyKey[];

/** A fault in a TOML document, before it has been given a place. */
export interface TomlProblem {
  path: KeyPath;
  message: string;
}

/** `line` and `column` count from 1. `path` is the key path, as in `evals.check.profile.args[0]`, or empty. */
export interface TomlDiagnostic {
  file: string;
  line: number;
  column: number;
  path: string;
  message: string;
}

export type TomlResult<T> = { ok: true; value: T } | { ok: false; diagnostics: TomlDiagnostic[] };

/**
 * Parses `text`, the content of `file`, and checks it against `schema`. Dates and non-finite numbers are refused,
 * so the value is always JSON. The slower parser that knows positions runs only when something is wrong.
 */
export function parseToml<Schema extends z.ZodType>(
  file: string,
  text: string,
  schema: Schema,
): TomlResult<z.output<Schema>> {
  let value: unknown;
  try {
    value = parse(normalised(text));
  } catch (error) {
    const { line, column } = error instanceof TomlError ? error : { line: 1, column: 1 };
    const cause = hiddenCause(normalised(text).split('\n')[line - 1]) ?? messageOf(error).split('\n')[0] ?? '';
    return { ok: false, diagnostics: [{ file, line, column, path: '', message: cause }] };
  }
  const problems = valuesBeyondJson(value, []);
  if (problems.length === 0) {
    const checked = schema.safeParse(value);
    if (checked.success) return { ok: true, value: checked.data };
    const issues = schema.safeParse(value, { error: wording }).error?.issues ?? [];
    problems.push(...issues.flatMap((issue) => problemsOf(issue, [])));
  }
  return { ok: false, diagnostics: locateProblems(file, text, problems) };
}

/** Places each problem at its key or, where that key is absent, at the nearest table that would hold it. */
export function locateProblems(file: string, text: string, problems: readonly TomlProblem[]): TomlDiagnostic[] {
  const places = placesIn(normalised(text));
  return problems.map(({ path, message }) => {
    const enclosing = path.map((_, index) => formatKeyPath(path.slice(0, index + 1)));
    const place = places.get(enclosing.findLast((key) => places.has(key)) ?? '');
    return { file, line: place?.line ?? 1, column: (place?.column ?? 0) + 1, path: formatKeyPath(path), message };
  });
}

/** `file:line:column: key.path: message` */
export function formatTomlDiagnostic({ file, line, column, path, message }: TomlDiagnostic): string {
  return [`${file}:${line}:${column}`, path, message].filter(Boolean).join(': ');
}

function formatKeyPath(path: KeyPath): string {
  const parts = path.map((key) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return `.${/^[\w$-]+$/.test(key) ? key : JSON.stringify(key)}`;
  });
  return parts.join('').replace(/^\./, '');
}

/** Line ends are made alike, or a multi-line string would depend on how the file was checked out. */
function normalised(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

/** Names a cause of a syntax error that cannot be seen in an editor. */
function hiddenCause(line = ''): string | undefined {
  if (line.includes('\r')) return 'Lines end with CR alone. Save the file with LF or CRLF line ends.';
  return /^[^"'#]*\u00A0/.test(line) ? 'This line has a no-break space. Type an ordinary space there.' : undefined;
}

const MAX_DEPTH = 100;

function valuesBeyondJson(value: unknown, path: KeyPath): TomlProblem[] {
  if (value instanceof Date) return [{ path, message: 'Dates and times have no JSON form. Put this one in quotes.' }];
  if (typeof value === 'number' && !Number.isFinite(value)) return [{ path, message: 'The number must be finite.' }];
  if (typeof value !== 'object' || value === null) return [];
  if (path.length > MAX_DEPTH) {
    return [{ path: path.slice(0, 3), message: `Values nest more than ${MAX_DEPTH} levels deep.` }];
  }
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => valuesBeyondJson(item, [...path, key]));
}

const TYPE_NAMES: Record<string, string> = {
  object: 'a table',
  record: 'a table',
  array: 'an array',
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** Says zod's commonest complaints in TOML's words. A message that the schema gives itself wins. */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
    const advice = (key: string): string => didYouMean(key, known) || ` Expected one of: ${known.join(', ')}.`;
    return issue.keys.map((key) => `Unknown key ${JSON.stringify(key)}.${advice(key)}`).join('\n');
  }
  if (issue.input === undefined) return 'This key is required.';
  if (issue.code === 'invalid_type') return `Expected ${TYPE_NAMES[issue.expected] ?? issue.expected}.`;
  if (issue.code !== 'invalid_value') return undefined;
  const hint = typeof issue.input === 'string' ? didYouMean(issue.input, issue.values.map(String)) : '';
  return `Expected ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}.${hint}`;
}

function problemsOf(issue: z.core.$ZodIssue, parent: KeyPath): TomlProblem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    const messages = issue.message.split('\n');
    return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => problemsOf(inner, path));
  if (issue.code === 'invalid_union') {
    // When one alternative alone has the right shape, its complaints are the useful ones.
    const [fitting, ...others] = issue.errors.filter((issues) => !issues.some(isWrongShape));
    if (fitting && others.length === 0) return fitting.flatMap((inner) => problemsOf(inner, path));
  }
  return [{ path, message: issue.message }];
}

function isWrongShape({ code, path }: z.core.$ZodIssue): boolean {
  return path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
}

/** Where each key path is first written. */
function placesIn(text: string): Map<string, AST.Position> {
  const places = new Map<string, AST.Position>();
  const mark = (path: KeyPath, node: AST.TOMLNode): void => {
    const key = formatKeyPath(path);
    if (!places.has(key)) places.set(key, node.loc.start);
  };
  const visit = (node: AST.TOMLNode, parent: KeyPath): void => {
    if (parent.length > MAX_DEPTH) return;
    if (node.type === 'TOMLKeyValue') {
      const path = [...parent];
      for (const part of node.key.keys.slice(0, MAX_DEPTH)) {
        path.push(part.type === 'TOMLBare' ? part.name : part.value);
        mark(path, part);
      }
      visit(node.value, path);
    } else if (node.type === 'TOMLTable') {
      const path = node.resolvedKey.slice(0, MAX_DEPTH);
      for (const index of path.keys()) mark(path.slice(0, index + 1), node.key.keys[index] ?? node);
      for (const entry of node.body) visit(entry, path);
    } else if (node.type === 'TOMLArray') {
      for (const [index, element] of node.elements.entries()) {
        mark([...parent, index], element);
        visit(element, [...parent, index]);
      }
    } else if ('body' in node) {
      for (const entry of node.body) visit(entry, parent);
    }
  };
  try {
    visit(parseTOML(text, { tomlVersion: '1.1' }), []);
  } catch {
    // The stricter parser refused what the quick one took. The key path still says where.
  }
  return places;
}
