import { statSync } from 'node:fs';
import { readText, stampOf, unreadableFile } from './storage/files.ts';

/**
 * Reads a small file through `parse`, and again only once it has changed. The value keeps its identity until then.
 * `refuse` gives the value of a file that cannot be read; without it, that throws `unreadable-file`.
 */
export function watchedFile<T>(
  path: string,
  parse: (text: string | undefined) => T,
  refuse?: (problem: string) => T,
): () => T {
  let last: { stamp: string | undefined; value: T } | undefined;
  return () => {
    const stamp = stampAt(path);
    if (last && last.stamp === stamp) return last.value;
    const { text, problem } = readText(path);
    if (problem === undefined) last = { stamp, value: parse(text) };
    else if (refuse) last = { stamp, value: refuse(problem) };
    else throw unreadableFile(path, problem);
    return last.value;
  };
}

function stampAt(path: string): string | undefined {
  try {
    return stampOf(statSync(path, { throwIfNoEntry: false }));
  } catch {
    // Reading it says why.
    return 'unreadable';
  }
}
