import { SignalboxError } from '#core/domain/basics/errors.ts';

export const IDENT = /^[A-Za-z0-9][\w-]{0,63}$/;

/** `start` and `end` enclose the braces. */
export interface Reference {
  name: string;
  start: number;
  end: number;
}

/** An argument that is `{name}`, `{name}/path`, or either after `--flag=`. An absent part is empty. */
export interface Operand {
  prefix: string;
  name: string;
  path: string;
}

export function hasControl(text: string): boolean {
  // oxlint-disable-next-line no-control-regex -- finding controls is its purpose
  return /[\0-\x1f\x7f]/.test(text);
}

// oxlint-disable-next-line no-control-regex -- finding controls is its purpose
const NOT_LOGICAL = /[\0-\x1f\x7f\\:]|(?:^|\/)\.{0,2}(?:\/|$)/;

/** Whether `path` names something below a folder in the one way that every system reads alike. */
export function isLogicalPath(path: string): boolean {
  return path.length <= 4096 && !NOT_LOGICAL.test(path);
}

/** Each `{name}` in a text, leaving out escaped, doubled, nested and `${…}` braces. */
export function scanReferences(text: string): Reference[] {
  const references: Reference[] = [];
  for (let start = text.indexOf('{'); start !== -1;) {
    const end = endOfGroup(text, start);
    if (end === -1) break;
    const name = text.slice(start + 1, end - 1);
    if (IDENT.test(name) && text[start - 1] !== '$' && !isEscaped(text, start)) references.push({ name, start, end });
    start = text.indexOf('{', end);
  }
  return references;
}

function endOfGroup(text: string, start: number): number {
  let depth = 0;
  let quote: string | undefined;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (char === '\\') index++;
    else if (quote) quote = char === quote ? undefined : quote;
    else if (char === '"' || char === "'" || char === '`') quote = char;
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return index + 1;
  }
  return -1;
}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

/** The reference in a command's argument, or `undefined` for a literal one. Throws `bad-reference` on any other use. */
export function parseOperand(arg: string): Operand | undefined {
  const [reference, another] = scanReferences(arg);
  if (!reference) return undefined;
  const { name, start, end } = reference;
  const prefix = arg.slice(0, start);
  const path = arg.slice(end + 1);
  const fits = /^(--[\w-]+=)?$/.test(prefix) && (end === arg.length || (arg[end] === '/' && isLogicalPath(path)));
  if (fits && !another) return { prefix, name, path };
  throw new SignalboxError(
    'bad-reference',
    `In an argument, write a reference as {${name}}, {${name}}/path or --flag={${name}}/path. For literal braces, write \\{${name}}.`,
  );
}

/** An argument of a `plain` tool as literal text and `{name}` placeholders, or `undefined` if a brace is unmatched. */
export function splitTemplate(arg: string): ({ text: string } | { name: string })[] | undefined {
  const tokens = arg.match(/\{\{|\}\}|\{[^{}]+\}|[^{}]+|[{}]/g) ?? [];
  if (tokens.some((token) => token === '{' || token === '}')) return undefined;
  return tokens.map((token) => {
    if (token === '{{' || token === '}}') return { text: token.slice(1) };
    return token.startsWith('{') ? { name: token.slice(1, -1) } : { text: token };
  });
}
