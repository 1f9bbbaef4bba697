import { statSync } from 'node:fs';
import { readTextIfPresent } from '../storage/files.ts';

/** Reads a small file through `parse`, and again only once it has changed. The value keeps its identity until then. */
export function watchedFile<T>(path: string, parse: (text: string | undefined) => T): () => T {
  let last: { stamp: string | undefined; value: T } | undefined;
  return () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    const stamp = stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (!last || last.stamp !== stamp) last = { stamp, value: parse(readTextIfPresent(path)) };
    return last.value;
  };
}
