import { type Scalar, stringify } from 'yaml';

const FOLD_WIDTH = 80;
// oxlint-disable-next-line no-control-regex -- these are what only double quotes can carry
const NEEDS_ESCAPE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\uFEFF\p{Surrogate}]/u;
/** Words that YAML 1.1 readers, which other tools still use, take for booleans. */
const OLD_BOOLEAN = /^(yes|no|on|off)$/i;

/** A string on one line: quoted as `type` asks, and in double quotes when nothing else is faithful. */
export function inlineString(text: string, inFlow: boolean, type?: Scalar.Type): string {
  if (type !== 'QUOTE_DOUBLE' && !NEEDS_ESCAPE.test(text) && !text.includes('\n')) {
    if (type === 'QUOTE_SINGLE') return `'${text.replaceAll("'", "''")}'`;
    if (isPlain(text, inFlow)) return text;
  }
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\uFEFF]/g, escape);
}

function isPlain(text: string, inFlow: boolean): boolean {
  if (OLD_BOOLEAN.test(text) || text === '<<' || (inFlow && /[,[\]{}]/.test(text))) return false;
  return stringify(text, { lineWidth: 0 }) === `${text}\n`;
}

/** A block scalar as it stands in the file: its value, and its lines without their indentation. */
export interface Wrapping {
  value: string;
  lines: string[];
}

/** A string as a block scalar's header and lines, or nothing when a block cannot hold it plainly. */
export function blockString(
  text: string,
  folded: boolean,
  old?: Wrapping,
): { header: string; lines: string[] } | undefined {
  if (NEEDS_ESCAPE.test(text) || /^\s|^$|\n\n$|\n[ \t]+(\n|$)/.test(text)) return undefined;
  const chomping = text.endsWith('\n') ? '' : '-';
  const body = text.replace(/\n$/, '');
  if (!folded || /\n[ \t]/.test(body)) return { header: `|${chomping}`, lines: body.split('\n') };
  return { header: `>${chomping}`, lines: fold(body, old) };
}

/** Breaks lines where the old text broke them, so that changing a word changes one line. */
export function fold(text: string, old?: Wrapping): string[] {
  const breaks = old ? survivingBreaks(old, text) : new Set<number>();
  const longest = Math.max(0, ...(old?.lines.map((line) => line.length) ?? []));
  // Some slack, or one more letter would push a word onto a line of its own.
  const width = Math.max(FOLD_WIDTH, longest + 10);
  const lines = [''];
  for (const { 0: word, index } of text.matchAll(/\n+|(?:[^\n ]| (?=\s|$)|(?<=\s) )+| /g)) {
    const line = lines.pop() ?? '';
    const next = /^\S*/.exec(text.slice(index + 1, index + 1 + width))?.[0] ?? '';
    if (word.startsWith('\n')) lines.push(line, ...Array.from({ length: word.length + 1 }, () => ''));
    else if (word === ' ' && (breaks.has(index) || line.length + next.length >= width)) lines.push(line, '');
    else lines.push(line + word);
  }
  return lines;
}

/** The offsets in `text` of the spaces that were line breaks, outside the part that changed. */
function survivingBreaks({ value, lines }: Wrapping, text: string): Set<number> {
  const before = value.replace(/\n$/, '');
  const { start, end } = changedRange(before, text);
  const breaks = new Set<number>();
  let offset = 0;
  for (const line of lines) {
    offset = before.indexOf(line, offset) + line.length;
    if (offset < start) breaks.add(offset);
    else if (offset >= end) breaks.add(offset + text.length - before.length);
  }
  return breaks;
}

/** The shortest range of `before` outside which it equals `after`. It splits no surrogate pair. */
export function changedRange(before: string, after: string): { start: number; end: number } {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  if (start > 0 && /[\uD800-\uDBFF]/.test(before.charAt(start - 1))) start--;
  let same = 0;
  while (
    same < shorter - start &&
    before.charCodeAt(before.length - 1 - same) === after.charCodeAt(after.length - 1 - same)
  )
    same++;
  if (/[\uDC00-\uDFFF]/.test(before.charAt(before.length - same))) same--;
  return { start, end: before.length - same };
}
