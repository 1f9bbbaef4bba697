import { type Dirent, readdirSync } from 'node:fs';
import { sep } from 'node:path';
import picomatch from 'picomatch';
import { codeOf } from '#core/domain/basics/errors.ts';
import { hasBinaryExtension } from './binary.ts';
import { type Match, matchesIn, readLines } from './lines.ts';
import { isSecretEntry, type Secrets } from './protection.ts';

const MAX_WALKED_ENTRIES = 1_000_000;

interface Walk {
  /** The agent path and the real path of a folder, or of one file. */
  path: string;
  real: string;
  isFile: boolean;
  /** Agent paths that belong to a mount, which has its own walk or none. */
  shadowed: string[];
  /** Absent in the session's own folder. */
  secrets?: Secrets;
  /** Matched against what follows `base` in a file's agent path. */
  pattern: string;
  base: string;
}

/** The agent paths of the regular files that match, in order. One string, which crosses threads much faster. */
function walk({ path, real, isFile, shadowed, secrets, pattern, base }: Walk): string {
  const matches = picomatch(pattern, { dot: true, nonegate: true, windows: false });
  const fixed = `${base}${picomatch.scan(pattern, { unescape: true, nonegate: true }).base}`;
  const maxDepth = /\*\*|\(/.test(pattern) ? Infinity : `${base}${pattern}`.split('/').length;
  const found: string[] = [];
  let walked = 0;

  const add = (file: string): void => {
    if (matches(file.slice(base.length).normalize())) found.push(file);
  };
  const enter = (folder: string, realFolder: string): void => {
    const prefix = folder === '' ? '' : `${folder}/`;
    const composed = prefix.normalize();
    if (prefix.split('/').length > maxDepth || !(composed.startsWith(fixed) || fixed.startsWith(composed))) return;
    const entries = entriesOf(realFolder);
    walked += entries.length;
    if (walked > MAX_WALKED_ENTRIES)
      throw new Error(`There are over ${MAX_WALKED_ENTRIES} files. Give a narrower path.`);
    for (const entry of entries) {
      const child = prefix + entry.name;
      const realChild = realFolder + (realFolder.endsWith(sep) ? '' : sep) + entry.name;
      if (shadowed.includes(child) || (secrets && isSecretEntry(secrets, realChild, entry.name))) continue;
      if (entry.isFile()) add(child);
      else if (entry.isDirectory() && entry.name !== '.git') enter(child, realChild);
    }
  };
  if (isFile) add(path);
  else enter(path, real);
  return found.join('\0');
}

function entriesOf(folder: string): Dirent[] {
  return unlessUnreadable(() => readdirSync(folder, { withFileTypes: true }), []).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  );
}

interface Search {
  files: { path: string; real: string }[];
  needle: string;
  /** `first` looks no further than a file's first match, and `count` keeps no text. */
  keep: 'all' | 'first' | 'count';
  /** Of matches for `all`, and of files otherwise. */
  max: number;
}

export interface Hit {
  path: string;
  count: number;
  matches: Match[];
}

function search({ files, needle, keep, max }: Search): Hit[] {
  const bytes = Buffer.from(needle);
  const hits: Hit[] = [];
  let room = max;
  for (const { path, real } of files) {
    if (room === 0) break;
    if (hasBinaryExtension(path)) continue;
    const hit: Hit = { path, count: 0, matches: [] };
    unlessUnreadable(() => {
      for (const match of matchesIn(real, bytes)) {
        hit.count++;
        if (keep === 'all') hit.matches.push(match);
        if (keep === 'first' || hit.matches.length === room) break;
      }
    }, undefined);
    if (hit.count === 0) continue;
    hits.push(hit);
    room -= hit.matches.length || 1;
  }
  return hits;
}

/** A search passes over what the user may not read, and what was deleted under it. */
function unlessUnreadable<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EBUSY'].includes(codeOf(error) ?? '')) return otherwise;
    throw error;
  }
}

/** The file work that can take long, or never end on a bad pattern, and so runs in a worker. */
export const scans = { walk, search, readLines };
