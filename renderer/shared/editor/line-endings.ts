// Monaco holds text with one kind of line break and no byte order mark. The store holds the file's own bytes, so
// each keystroke is carried over as a splice, and lines that were not touched keep their endings.

export interface ViewChange {
  rangeOffset: number;
  rangeLength: number;
  text: string;
}

export function viewOf(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function offsetIn(text: string, viewOffset: number): number {
  let offset = viewOffset + Number(text.startsWith('\uFEFF'));
  for (let at = text.indexOf('\r\n'); at >= 0 && at < offset; at = text.indexOf('\r\n', at + 2)) offset++;
  return offset;
}

/** The file's text after `changes` to its view, which all refer to the view as it was. */
export function withViewChanges(text: string, changes: readonly ViewChange[]): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? '\n';
  let result = text;
  for (const { rangeOffset, rangeLength, text: typed } of changes.toSorted((a, b) => b.rangeOffset - a.rangeOffset)) {
    const [start, end] = [offsetIn(text, rangeOffset), offsetIn(text, rangeOffset + rangeLength)];
    result = result.slice(0, start) + typed.replace(/\r?\n/g, eol) + result.slice(end);
  }
  return result;
}
