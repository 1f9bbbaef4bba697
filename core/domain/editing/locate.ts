import { isCollection } from 'yaml';
import { isObject, valueAt, type Json } from '../basics/json.ts';
import { type Key, type Path, sameValue } from './edits.ts';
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

/**
 * Where a field of one version of a document is in a later one, whose lists may have been edited. An entry is known by
 * its value or, failing that, by the one tool, folder, script or state that it alone names. Nothing if it is gone.
 */
export function followField(before: Json | undefined, after: Json | undefined, [key, ...rest]: Path): Path | undefined {
  const entry = key === undefined ? undefined : valueAt(before, [key]);
  if (key === undefined || entry === undefined) return key === undefined ? [] : [key, ...rest];
  const next = Array.isArray(before) ? indexOf(entry, before, Array.isArray(after) ? after : [], Number(key)) : key;
  const inner = next === undefined ? undefined : valueAt(after, [next]);
  const tail = inner === undefined ? undefined : followField(entry, inner, rest);
  return tail && [next!, ...tail];
}

function indexOf(entry: Json, before: Json[], after: Json[], was: number): number | undefined {
  const same = sameValue(after[was], entry) ? was : after.findIndex((other) => sameValue(other, entry));
  if (same >= 0) return same;
  const nameOf = (each: Json): Json =>
    isObject(each) ? (each.tool ?? each.mount ?? each.script ?? each.to ?? each.name ?? null) : each;
  const isChanged = (other: Json): boolean =>
    nameOf(other) === nameOf(entry) && !before.some((old) => sameValue(old, other));
  return after.filter(isChanged).length === 1 ? after.findIndex(isChanged) : undefined;
}
