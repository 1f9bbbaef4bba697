import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { decode } from '#core/platform/storage/files.ts';
import { KIB, MIB, toolError } from './output.ts';
import { globMatcher, regexMatcher } from './patterns.ts';
import { isText } from './read.ts';
import type { Search, SearchResult } from './search.ts';

const MAX_ENTRIES = 10_000;
const search: Search = workerData;
let truncated = false;

/** The logical paths of the regular files to search, sorted. Links are never followed. */
function candidates(): string[] {
  if (statSync(join(search.folder, search.path)).isFile()) return [search.path];
  const files: string[] = [];
  const folders = [search.path];
  let seen = 0;
  for (const folder of folders) {
    const entries: Dirent[] = readdirSync(join(search.folder, folder), { withFileTypes: true });
    if (entries.length > MAX_ENTRIES) throw toolError(`The folder "${folder}" has more than 10,000 entries.`);
    for (const entry of entries) {
      const path = posix.join(folder, entry.name);
      truncated ||= ++seen > MAX_ENTRIES;
      if (truncated) return files.sort();
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && join(search.folder, path) !== search.hidden) folders.push(path);
    }
  }
  return files.sort();
}

/** The path as a pattern sees it: from the folder being searched. */
function relative(path: string): string {
  return posix.relative(search.path, path) || basename(path);
}

/** Takes items until there are `limit`, or the result would be too large. */
function firstOf<T>(items: Iterable<T>, limit: number): T[] {
  const taken: T[] = [];
  let room = 512 * KIB - 8 * KIB;
  for (const item of items) {
    room -= Buffer.byteLength(JSON.stringify(item)) + 1;
    if (taken.length === limit || room < 0) {
      truncated = true;
      break;
    }
    taken.push(item);
  }
  return taken;
}

function* matchingLines(
  files: string[],
  matches: (line: string) => boolean,
): Generator<{ path: string; line: number; text: string }> {
  let room = 64 * MIB;
  for (const path of files) {
    const file = join(search.folder, path);
    const { size } = statSync(file);
    if (size > Math.min(room, 8 * MIB)) {
      truncated = true;
      continue;
    }
    room -= size;
    const bytes = readFileSync(file);
    if (!isText(bytes)) continue;
    const lines = decode(bytes).split(/\r?\n/);
    if (lines.at(-1) === '') lines.pop();
    for (const [index, text] of lines.entries()) if (matches(text)) yield { path, line: index + 1, text };
  }
}

function run(): SearchResult {
  const { glob, grep } = search;
  const named = globMatcher(glob ?? '**');
  // As in ripgrep, a filter with no slash in it applies at every depth.
  const byName = grep !== undefined && !glob?.includes('/');
  const files = candidates().filter((path) => named(byName ? basename(path) : relative(path)));
  const found = grep
    ? { matches: firstOf(matchingLines(files, regexMatcher(grep.pattern, grep.caseInsensitive)), grep.maxResults) }
    : { files: firstOf(files, 200) };
  return { ...found, truncated };
}

parentPort?.postMessage(run());
