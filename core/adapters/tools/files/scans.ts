import { type Dirent, readdirSync } from 'node:fs';
import { sep } from 'node:path';
import { type AnyErrorCode, codeOf, messageOf, tolerating } from '#core/domain/basics/errors.ts';
import { fileMatcher, fixedFoldersOf } from '#core/domain/resources/globs.ts';
import { hasBinaryExtension } from './binary.ts';
import { linesMatching, type Match, matchesIn, readLines, type Source } from './lines.ts';
import { isSecretEntry, type Secrets } from './protection.ts';

const MAX_WALKED_ENTRIES = 1_000_000;

export interface Walk {
  /** The agent path and the real path of a folder, or of one file. */
  path: string;
  real: string;
  isFile: boolean;
  /** Paths to pass over, such as a mount, which has its own walk or none. */
  shadowed: string[];
  /** Absent in the session's own folder. */
  secrets?: Secrets;
  /** Matched against what follows `base` in a file's agent path. */
  pattern: string;
  base: string;
  /** For a review: a shell's globs, `.git` like any folder, and a stop after this many entries that is no error. */
  upTo?: number;
}

/** The agent paths of the regular files that match, in order. One string, which crosses threads much faster. */
export function walk(
  { path, real, isFile, shadowed, secrets, pattern, base, upTo }: Walk,
  onFolder?: (real: string) => void,
): { paths: string; isCut: boolean } {
  const matches = fileMatcher(pattern, { isPlain: upTo !== undefined });
  const fixed = `${base}${fixedFoldersOf(pattern)}`.normalize();
  const maxDepth = /\*\*|\(/.test(pattern) ? Infinity : `${base}${pattern}`.split('/').length;
  const found: string[] = [];
  let walked = 0;

  const add = (file: string): void => {
    if (matches(file.slice(base.length))) found.push(file);
  };
  const enter = (folder: string, realFolder: string): void => {
    const prefix = folder === '' ? '' : `${folder}/`;
    const composed = prefix.normalize();
    if (prefix.split('/').length > maxDepth || !(composed.startsWith(fixed) || fixed.startsWith(composed))) return;
    onFolder?.(realFolder);
    for (const entry of entriesOf(realFolder)) {
      if (++walked > (upTo ?? Infinity)) return;
      if (walked > MAX_WALKED_ENTRIES)
        throw new Error(`There are over ${MAX_WALKED_ENTRIES} files. Give a narrower path.`);
      const child = prefix + entry.name;
      const realChild = realFolder + (realFolder.endsWith(sep) ? '' : sep) + entry.name;
      if (shadowed.includes(child) || (secrets && isSecretEntry(secrets, realChild, entry.name))) continue;
      if (entry.isFile()) add(child);
      else if (entry.isDirectory() && (upTo || entry.name !== '.git')) enter(child, realChild);
    }
  };
  if (isFile) add(path);
  else enter(path, real);
  return { paths: found.join('\0'), isCut: walked > (upTo ?? Infinity) };
}

function entriesOf(folder: string): Dirent[] {
  const entries = tolerating(() => readdirSync(folder, { withFileTypes: true }), UNREADABLE) ?? [];
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

interface Search {
  files: (Source & { path: string })[];
  needle: string;
  /** For a review: `needle` is a regular expression, and lines are given whole. */
  regex?: { ignoresCase: boolean };
  /** `first` looks no further than a file's first match, and `count` keeps no text. */
  keep: 'all' | 'first' | 'count';
  /** What the files are that are not UTF-8. */
  encoding?: string;
  /** Of matches for `all`, and of files otherwise. */
  max: number;
}

export interface Hit {
  path: string;
  count: number;
  matches: Match[];
  /** Why it was not searched in full. It goes on from the file's name. */
  problem?: string;
}

async function search({ files, needle, regex, encoding, keep, max }: Search): Promise<Hit[]> {
  const bytes = Buffer.from(needle);
  const test = regex && (await regexMatcher(needle, regex.ignoresCase));
  const hits: Hit[] = [];
  let room = max;
  const searchOne = ({ path, ...source }: Search['files'][number]): Hit => {
    const hit: Hit = { path, count: 0, matches: [] };
    try {
      for (const match of test ? linesMatching(source, test) : matchesIn(source, bytes)) {
        hit.count++;
        if (keep === 'all') hit.matches.push(match);
        if (keep === 'first' || hit.matches.length === room) break;
      }
    } catch (error) {
      if (codeOf(error) !== 'not-text') throw error;
      if (encoding && !source.encoding) return searchOne({ path, ...source, encoding });
      hit.problem = messageOf(error);
    }
    return hit;
  };
  for (const file of files) {
    if (room === 0) break;
    if (!test && file.text === undefined && hasBinaryExtension(file.path)) continue;
    // Without a byte order mark, UTF-16 would pass for binary rather than fail as UTF-8.
    const hit = tolerating(() => searchOne(encoding?.startsWith('utf-16') ? { ...file, encoding } : file), UNREADABLE);
    if (!hit || (hit.count === 0 && !hit.problem)) continue;
    hits.push(hit);
    if (hit.count > 0) room -= hit.matches.length || 1;
  }
  return hits;
}

/** A model writes the pattern, so it goes to an engine that takes linear time whatever it says. */
async function regexMatcher(pattern: string, ignoresCase: boolean): Promise<(line: string) => boolean> {
  const { RE2JS } = await import('re2js');
  try {
    const compiled = RE2JS.compile(pattern, ignoresCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (line) => compiled.test(line);
  } catch (error) {
    throw new Error(`The pattern is not a valid regular expression: ${messageOf(error)}`);
  }
}

/** A search passes over what the user may not read, and what was deleted under it. */
export const UNREADABLE: readonly AnyErrorCode[] = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EBUSY'];

/** The file work that can take long, and so runs in a worker. */
export const scans = { walk, search, readLines };
