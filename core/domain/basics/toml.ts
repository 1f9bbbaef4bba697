import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { messageOf } from './errors.ts';
import { didYouMean } from './suggest.ts';
import { positionsIn } from './text.ts';
import { outlineOf, type Place } from './toml-outline.ts';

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

/** Each is well past what a schema of 8 MiB needs, and together they keep a parse within a few hundred megabytes. */
const LIMITS = {
  lines: 2_000_000,
  backslashes: 2_000_000,
  'array items': 2_000_000,
  'keys, tables and arrays': 1_000_000,
};
/** A text this short cannot pass a limit. */
const SAFE_CHARS = 500_000;
const MAX_PROBLEMS = 100;

/**
 * Parses `text`, the content of `file`, and checks it against `schema`. Dates and non-finite numbers are refused,
 * so the value is always JSON.
 */
export function parseToml<Schema extends z.ZodType>(
  file: string,
  text: string,
  schema: Schema,
): TomlResult<z.output<Schema>> {
  let value: unknown;
  try {
    value = tomlValueOf(text);
  } catch (error) {
    return { ok: false, diagnostics: [{ file, path: '', ...faultOf(text, error) }] };
  }
  const problems = unusableValues(value);
  if (problems.length === 0) {
    const checked = schema.safeParse(value);
    if (checked.success) return { ok: true, value: checked.data };
    const issues = schema.safeParse(value, { error: wording }).error?.issues ?? [];
    problems.push(...issues.slice(0, MAX_PROBLEMS).flatMap((issue) => problemsOf(issue, [])));
  }
  return { ok: false, diagnostics: locateProblems(file, text, problems.slice(0, MAX_PROBLEMS)) };
}

/** The unchecked value of a text. Throws when that is not TOML, or is over a limit. */
export function tomlValueOf(text: string): unknown {
  if (text.length > SAFE_CHARS) checkLimits(text);
  return parse(normalised(text), { integersAsBigInt: 'asNeeded' });
}

class OverLimit extends Error {
  readonly offset: number;

  constructor(what: keyof typeof LIMITS, offset: number) {
    super(`The file has more than the limit of ${LIMITS[what].toLocaleString('en')} ${what}.`);
    this.offset = offset;
  }
}

function checkLimits(text: string): void {
  const left = { ...LIMITS };
  const count = (what: keyof typeof LIMITS, offset: number): void => {
    if (--left[what] < 0) throw new OverLimit(what, offset);
  };
  for (const { 0: sign, index } of text.matchAll(/[\n\\]/g)) count(sign === '\n' ? 'lines' : 'backslashes', index);
  outlineOf(text, (kind, offset) => count(kind === 'item' ? 'array items' : 'keys, tables and arrays', offset));
}

function faultOf(text: string, error: unknown): Omit<TomlDiagnostic, 'file' | 'path'> {
  if (error instanceof OverLimit) return { ...positionsIn(text)(error.offset), message: error.message };
  const { line, column } = error instanceof TomlError ? error : { line: 1, column: 1 };
  const message = hiddenCause(normalised(text).split('\n')[line - 1]) ?? messageOf(error).split('\n')[0] ?? '';
  return { line, column, message };
}

/** Places each problem at its key or, where that key is absent, at the nearest table that would hold it. */
export function locateProblems(file: string, text: string, problems: readonly TomlProblem[]): TomlDiagnostic[] {
  const source = normalised(text);
  const [root, positionAt] = [outlineOf(source), positionsIn(source)];
  return problems.map(({ path, message }) => ({
    file,
    ...positionAt(nearest(root, path).offset),
    path: formatKeyPath(path),
    message,
  }));
}

function nearest(place: Place, [key, ...rest]: KeyPath): Place {
  const member = typeof key === 'string' ? place.keys?.get(key) : place.items?.[Number(key)];
  return member ? nearest(member, rest) : place;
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
/** Zod lists every fault, at a kilobyte each. It does not look inside a JSON Schema, which alone needs to be larger. */
const MAX_CHECKED_VALUES = 100_000;
const TOO_MANY = 'The file has more than the limit of 100,000 values outside its schemas.';

function isInSchema([section, , ofEval, ofTool]: KeyPath): boolean {
  if (section === 'evals') return ofEval === 'pass_schema' || ofEval === 'fail_schema';
  return section === 'views' && ofTool === 'input_schema';
}

function unusableValues(document: unknown): TomlProblem[] {
  const problems: TomlProblem[] = [];
  const path: PropertyKey[] = [];
  const report = (message: string, depth = path.length): void => {
    if (problems.length < MAX_PROBLEMS) problems.push({ path: path.slice(0, depth), message });
  };
  let checked = 0;
  const visit = (value: unknown): void => {
    if (path.length > 0 && !isInSchema(path) && ++checked === MAX_CHECKED_VALUES + 1) report(TOO_MANY, 3);
    if (value instanceof Date) return report('Dates and times have no JSON form. Put this one in quotes.');
    if (typeof value === 'number' && !Number.isFinite(value)) return report('The number must be finite.');
    if (typeof value !== 'object' || value === null) return;
    if (path.length > MAX_DEPTH) return report(`Values nest more than ${MAX_DEPTH} levels deep.`, 3);
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      path.push(key);
      visit(Reflect.get(value, key));
      path.pop();
    }
  };
  visit(document);
  return problems;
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
    return issue.keys
      .slice(0, MAX_PROBLEMS)
      .map((key) => `Unknown key ${JSON.stringify(key)}.${advice(key)}`)
      .join('\n');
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
    return issue.keys
      .slice(0, MAX_PROBLEMS)
      .map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }));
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
