import type * as z from 'zod';
import { isNumber, isObject, valueAt, type Json } from '../basics/json.ts';
import { abridged } from '../basics/text.ts';
import { type Diagnostic, error, type FieldPath, type Finding, listOf, suggesting } from './diagnostics.ts';
import type { YamlSource } from './yaml.ts';

type Issue = z.core.$ZodIssue;

export interface Shape<T> {
  /** The schema's output. Absent when there is any diagnostic. */
  value?: T;
  diagnostics: Diagnostic[];
}

/** Advice for a key that people write although the schema has none such, by the key's dotted field. */
export type KeyAdvice = (field: string) => string | undefined;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  bigint: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
  null: 'empty',
};

/** Checks a YAML source against a schema, and words and places each issue. A schema's own messages are kept. */
export function checkShape<S extends z.ZodType>(source: YamlSource, schema: S, advise?: KeyAdvice): Shape<z.output<S>> {
  if (source.value === undefined) return { diagnostics: source.diagnostics };
  const { data, issues } = run(schema, source.value);
  const diagnostics = issues.flatMap((issue) => {
    const path = issue.path as FieldPath;
    if (issue.code !== 'unrecognized_keys') return [source.place(word(issue, path))];
    return issue.keys.map((key) => source.place(unknownKey(issue, [...path, key], advise), 'key'));
  });
  return { value: data, diagnostics };
}

/**
 * A copy of `value` without the parts that `schema` refuses, or `undefined` when nothing is left.
 * A list keeps a hole for each entry that it loses, so that the others keep their indexes.
 */
export function salvage<S extends z.ZodType>(value: Json, schema: S): z.input<S> | undefined {
  const copy = structuredClone(value);
  for (;;) {
    const doomed = run(schema, copy).issues.flatMap((issue): FieldPath[] => {
      const path = issue.path as FieldPath;
      if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [...path, key]);
      if (valueAt(copy, path) !== undefined) return [path];
      return typeof path.at(-1) === 'number' ? [] : [path.slice(0, -1)];
    });
    if (doomed.length === 0) return copy as z.input<S>;
    for (const path of doomed) {
      if (path.length === 0) return undefined;
      Reflect.deleteProperty((valueAt(copy, path.slice(0, -1)) as object) ?? {}, path.at(-1)!);
    }
  }
}

function run<S extends z.ZodType>(schema: S, value: unknown): { data?: z.output<S>; issues: Issue[] } {
  const parsed = schema.safeParse(value, {
    reportInput: true,
    // Compiling the schema costs more than it saves on one file, and the window's content policy forbids it.
    jitless: true,
    // An empty message marks an issue as ours to word. Only here are an object's keys at hand, so they ride in it.
    error: ({ code, inst }) => ({
      message: code === 'unrecognized_keys' ? JSON.stringify(Object.keys((inst as z.ZodObject)._zod.def.shape)) : '',
    }),
  });
  return parsed.success ? { data: parsed.data, issues: [] } : { issues: parsed.error.issues.flatMap(narrow) };
}

/** Replaces a union's issue by those of the one branch that takes values of that kind. */
function narrow(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const fitting = issue.errors.filter((branch) => !branch.some(isWrongKind));
  if (fitting.length === 0) return [issue];
  const closest = fitting.reduce((best, branch) => (branch.length < best.length ? branch : best));
  return closest.flatMap((inner) => narrow({ ...inner, path: [...issue.path, ...inner.path] }));
}

function isWrongKind(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.every((branch) => branch.some(isWrongKind));
  if (issue.code === 'invalid_value') return issue.values.every((value) => typeof value !== typeof issue.input);
  return issue.code === 'invalid_type';
}

function expected(issue: Issue): string[] {
  if (issue.code === 'invalid_type') return [KINDS[issue.expected] ?? issue.expected];
  if (issue.code === 'invalid_value') return issue.values.map((value) => JSON.stringify(value));
  return issue.code === 'invalid_union' ? issue.errors.flat().flatMap(expected) : [];
}

function unknownKey(issue: Issue, path: FieldPath, advise?: KeyAdvice): Finding {
  const key = String(path.at(-1));
  const advice = key === '<<' ? 'Merge keys are not supported; alias the whole value.' : advise?.(path.join('.'));
  const finding = error(path.join('.'), `Unrecognized key: "${key}".${advice ? ` ${advice}` : ''}`);
  if (advice || !issue.message.startsWith('[')) return finding;
  const known: string[] = JSON.parse(issue.message);
  const unused = known.filter((name) => !Object.hasOwn(issue.input as object, name));
  const suggested = suggesting(finding, key, unused, 'rename-key', path);
  return suggested.fix ? suggested : { ...finding, message: `${finding.message} The keys here are ${listOf(known)}.` };
}

function word(issue: Issue, path: FieldPath): Finding {
  const { input } = issue;
  const last = path.at(-1);
  const subject = last === undefined ? 'The file' : typeof last === 'number' ? 'This entry' : `"${last}"`;
  const finding = error(path.join('.'), issue.message || `${subject} ${complaint(issue)}.`);
  if (issue.code === 'invalid_value' && typeof input === 'string') {
    return suggesting(finding, input, issue.values.map(String), 'set-value', path);
  }
  if (expected(issue).includes('text') && (isNumber(input) || typeof input === 'boolean')) {
    return { ...finding, fix: { kind: 'set-value', title: 'Put it in quotes', path, value: String(input) } };
  }
  return finding;
}

function complaint(issue: Issue): string {
  if (issue.input === undefined) return 'is required';
  switch (issue.code) {
    case 'too_small':
      if (typeof issue.input === 'number')
        return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
      return issue.minimum === 1 ? 'must not be empty' : `must have a length of at least ${issue.minimum}`;
    case 'too_big':
      return `must ${typeof issue.input === 'number' ? 'be' : 'have a length of'} at most ${issue.maximum}`;
    case 'invalid_key':
      return `is not a valid key${issue.issues[0]?.message ? `: ${issue.issues[0].message.replace(/\.$/, '')}` : ''}`;
    default: {
      const kinds = [...new Set(expected(issue))];
      return kinds.length > 0 ? `must be ${kinds.join(' or ')}, not ${describeValue(issue.input)}` : 'is not valid';
    }
  }
}

/** A value as a message names it: short, and never the whole of a large one. */
export function describeValue(value: unknown): string {
  if (value === null) return 'empty';
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'a mapping';
  if (typeof value !== 'string') return String(value as number | boolean);
  return JSON.stringify(abridged(value, 60));
}
