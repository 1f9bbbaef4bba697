import { valueAt } from '../basics/json.ts';
import { parseIfEqual } from './apply.ts';
import { type Edit, type Path, refuse } from './edits.ts';
import { excerptOf } from './excerpt.ts';
import { Source } from './source.ts';
import { splice } from './splices.ts';

function sourceAround(text: string, [top, key]: Path): Source {
  return new Source(excerptOf(text, (section, name) => section === top && name === key));
}

/** Has `apply` make the edits, and then writes an entry that they moved as it was written, comments and all. */
export function keepingMovedText(text: string, edits: readonly Edit[], apply: (text: string) => string): string {
  const move = edits.find((edit) => 'movedFrom' in edit);
  const from = move && 'movedFrom' in move ? move.movedFrom : undefined;
  if (!move || !from) return apply(text);
  const before = sourceAround(text, from);
  const entry = before.trail(from)[from.length - 1];
  if (!entry || !before.beginsLine(entry.start) || entry.inFlow) return apply(text);

  const [head, column] = [before.head(entry), before.column(entry.start)];
  const written = text.slice(head + column, before.tail(entry));
  // A deletion would leave the comments above the entry behind.
  const plain = apply(splice(text, [{ start: head, end: before.lineStart(entry.start), text: '' }]));

  const after = sourceAround(plain, move.path);
  const intended = valueAt(after.value(), move.path);
  const to = move.op === 'insert' && Array.isArray(intended) ? [...move.path, intended.length - 1] : move.path;
  const target = after.trail(to)[to.length - 1];
  if (target && !target.inFlow) {
    const indent = ' '.repeat(after.column(target.start));
    const indented = written.replaceAll(new RegExp(`\\n {0,${column}}(?=[^\\r\\n])`, 'g'), `\n${indent}`);
    const result = splice(plain, [{ start: target.start, end: after.tail(target), text: indented }]);
    if (parseIfEqual(sourceAround(result, move.path).text, after.value())) return result;
  }
  return /(^|\s)#/.test(written) ? refuse(from, 'its comments would be lost. Move it in the text.') : plain;
}
