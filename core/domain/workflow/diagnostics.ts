import { nearest } from '../basics/suggest.ts';

/** A range of a text. Lines and columns count from 1, in UTF-16 units; the end is exclusive. */
export interface Position {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export type FieldPath = (string | number)[];

/** An edit that resolves a diagnostic. `set-value` creates the key when it is missing. */
export type Fix = { title: string; path: FieldPath } & (
  | { kind: 'rename-key'; to: string }
  | { kind: 'set-value'; value: string | number | boolean }
);

/** A problem, before it is given its place in a file. */
export interface Finding {
  severity: 'error' | 'warning';
  /** Complete without `field`, and ends with "Did you mean …?" when there is a `suggestion`. */
  message: string;
  /** A dotted path such as `states.sign-off.transitions.0.to`. Empty for the file as a whole. */
  field: string;
  suggestion?: string;
  fix?: Fix;
  /** The way that a session takes to what is wrong. A step within one state has the same `from` and `to`. */
  route?: { from: string; to: string }[];
}

export interface Diagnostic extends Finding, Position {
  /** Relative to the workspace, with forward slashes. */
  file: string;
}

export const FILE_START: Position = { line: 1, column: 1, endLine: 1, endColumn: 1 };

export function error(field: string, message: string): Finding {
  return { severity: 'error', field, message };
}

export function warning(field: string, message: string): Finding {
  return { severity: 'warning', field, message };
}

/** An error of a file as a whole, such as that it cannot be read. */
export function errorInFile(file: string, message: string): Diagnostic {
  return { ...error('', message), ...FILE_START, file };
}

/** The one character at a place. */
export function pointAt({ line, column }: Pick<Position, 'line' | 'column'>): Position {
  return { line, column, endLine: line, endColumn: column + 1 };
}

/** Adds "Did you mean", and the fix that takes the offer, when a candidate is close to `word`. */
export function suggesting(
  finding: Finding,
  word: string,
  candidates: Iterable<string>,
  fix: Fix['kind'] = 'set-value',
  path: FieldPath = pathOf(finding.field),
): Finding {
  const suggestion = nearest(word, candidates);
  if (suggestion === undefined) return finding;
  const title = `Change to "${suggestion}"`;
  return {
    ...finding,
    message: `${finding.message} Did you mean "${suggestion}"?`,
    suggestion,
    fix:
      fix === 'rename-key' ? { kind: fix, title, path, to: suggestion } : { kind: fix, title, path, value: suggestion },
  };
}

/** In a workflow, a number is a list index everywhere but as a state's slug. */
export function pathOf(field: string): FieldPath {
  return field.split('.').map((key, depth) => (depth !== 1 && /^\d+$/.test(key) ? Number(key) : key));
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

/** `file:line:column: severity: field: message`, which editors and CI logs turn into a link. */
export function formatDiagnostic({ file, line, column, severity, field, message }: Diagnostic): string {
  return `${file}:${line}:${column}: ${severity}: ${field && `${field}: `}${message}`;
}

/** `"a", "b" or "c"`, cut short when the list is long. */
export function listOf(words: Iterable<string>, conjunction: 'and' | 'or' = 'and'): string {
  const all = [...words];
  const shown = all.slice(0, 12).map((word) => `"${word}"`);
  const last = all.length > shown.length ? `${all.length - shown.length} more` : (shown.pop() ?? 'none');
  return shown.length > 0 ? `${shown.join(', ')} ${conjunction} ${last}` : last;
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `'${name}'`).join(', ');
}

export function countProblems(findings: readonly Finding[]): { errors: number; warnings: number } {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return { errors, warnings: findings.length - errors };
}
