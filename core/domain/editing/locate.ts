import { isCollection } from 'yaml';
import type { Key, Path } from './edits.ts';
import { excerptOf, sectionsOf } from './excerpt.ts';
import { Source } from './source.ts';

/** Where a field is written, from its key or dash to the end of its value. A missing one gives its nearest parent. */
export function rangeOf(text: string, path: Path): { start: number; end: number } | undefined {
  const source = new Source(excerptOf(text, (top, key) => top === path[0] && key === path[1]));
  const entry = source.trail(path).at(-1);
  return entry && { start: entry.start, end: entry.end };
}

/** The field that the line at `offset` belongs to. */
export function pathAt(text: string, offset: number): Path {
  const section = sectionsOf(text)
    .flat()
    .find(({ start, end }) => start <= offset && offset < end);
  const source = new Source(excerptOf(text, (top, key) => top === section?.top && key === section.key));
  const path: Key[] = [];
  for (let node = source.document.contents; isCollection(node);) {
    const entry = source
      .entries(node)
      .findLast(({ start, end, inFlow }) =>
        inFlow ? start <= offset && offset <= end : source.lineStart(start) <= offset && offset <= source.lineEnd(end),
      );
    if (!entry) break;
    path.push(entry.key);
    node = entry.node;
  }
  return path;
}
