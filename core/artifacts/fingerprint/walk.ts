import { isUtf8 } from 'node:buffer';
import { type Dirent, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Ignore } from 'ignore';
import { decode } from '../../storage/files.ts';
import { childPath, ignoreRules, SESSIONS_FOLDER } from '../ignore-rules.ts';
import { isLogicalPath } from '../references.ts';
import { inspect } from '../scope.ts';

const MAX_ENTRIES = 10_000;
const MAX_GITIGNORE_BYTES = 1024 * 1024;
const SKIPPED_FOLDERS = new Set(['__pycache__', 'target', 'node_modules']);

/** Which files an artifactsum covers. `folder` is relative to `root`, and the rest to `folder`. */
export interface Coverage {
  root: string;
  folder: string;
  files: string[];
  ignore: string[];
  children: string[];
}

/** A set of rules as seen from one directory: `prefix` leads from the rules' own folder to it, and ends with `/`. */
interface Layer {
  rules: Ignore;
  prefix: string;
}

/** The distinct files that are covered, relative to the Artifact's folder. Throws on what cannot be hashed. */
export function coveredFiles({ root, folder, files, ignore, children }: Coverage): string[] {
  const found: string[] = [];
  const skipped = new Set(folder === '.' ? [...children, SESSIONS_FOLDER] : children);
  const own = ignore.length > 0 ? compiled(ignore.join('\n')) : undefined;
  const folders = new Set<string>();
  const named = new Set<string>();

  function walk(directory: string, inherited: Layer[]): void {
    if (folders.has(directory)) return;
    folders.add(directory);
    const place = posix.join(folder, directory);
    const entries = readEntries(root, place);
    const hasRules = entries.some(({ name }) => name === '.gitignore');
    const layers = hasRules ? [...gitignoreIn(root, place, ''), ...inherited] : inherited;
    // The declaration's own patterns go first and cannot negate, so nothing re-includes what they exclude.
    const deciding = [...(own ? [{ rules: own, prefix: prefixOf(directory) }] : []), ...layers].map(forEntries);

    for (const entry of entries) {
      const { name } = entry;
      const isDirectory = entry.isDirectory();
      const path = childPath(directory, name);
      if (name === '.git' || name.endsWith('.pyc')) continue;
      if (isDirectory ? SKIPPED_FOLDERS.has(name) || skipped.has(path) : name.endsWith('.artf')) continue;
      if (deciding.length > 0 && excludes(deciding, isDirectory ? `${name}/` : name)) continue;
      if (!isLogicalPath(path)) throw refusal(childPath(place, name), 'has a name that not every system can read');
      if (isDirectory) {
        walk(
          path,
          layers.map(({ rules, prefix }) => ({ rules, prefix: `${prefix}${name}/` })),
        );
      } else if (!entry.isFile()) {
        throw refusal(childPath(place, name), `is a ${entry.isSymbolicLink() ? 'symbolic link' : 'special file'}`);
      } else if (!named.has(path)) {
        found.push(path);
      }
      if (found.length + folders.size - 1 > MAX_ENTRIES)
        throw refusal(folder, 'holds more than 10,000 files and folders');
    }
  }

  const directories = files.filter((path) => inspect(root, posix.join(folder, path)) === 'directory');
  for (const path of files) if (!directories.includes(path)) named.add(path);
  found.push(...named);
  for (const directory of directories) walk(directory, gitignoresAbove(root, posix.join(folder, directory)));
  return found;
}

export function refusal(path: string, cause: string): Error {
  return new Error(
    `${JSON.stringify(path)} ${cause}. Leave it out with fingerprint.ignore, fingerprint.files or .gitignore.`,
  );
}

function readEntries(root: string, place: string): Dirent[] {
  const absolute = join(root, place);
  const entries = readdirSync(absolute, { withFileTypes: true });
  const suspect = entries.some(({ name }) => name.includes('\uFFFD'));
  if (suspect && !readdirSync(absolute, 'buffer').every((name) => isUtf8(name))) {
    throw refusal(place, 'holds a name that is not UTF-8');
  }
  return entries;
}

function prefixOf(directory: string): string {
  return directory === '.' ? '' : `${directory}/`;
}

/** The first layer with a match decides. */
function excludes(layers: Layer[], name: string): boolean {
  for (const { rules, prefix } of layers) {
    const { ignored, unignored } = rules.test(prefix + name);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/**
 * The library excludes whatever lies in an excluded directory. The walk is in one only when a declaration or a deeper
 * rule put it there, and then each entry must be judged alone: otherwise none of them would be hashed.
 */
function forEntries({ rules, prefix }: Layer): Layer {
  if (prefix === '' || !rules.ignores(prefix)) return { rules, prefix };
  const ancestors = prefix
    .split('/')
    .slice(1)
    .map((_, depth) => `!/${'*/'.repeat(depth + 1)}`);
  return { rules: ignoreRules([]).add(rules).add(ancestors), prefix };
}

/** Deepest first. */
function gitignoresAbove(root: string, place: string): Layer[] {
  const segments = place === '.' ? [] : place.split('/');
  const layers = segments.flatMap((_, depth) =>
    gitignoreIn(root, segments.slice(0, depth).join('/') || '.', `${segments.slice(depth).join('/')}/`),
  );
  return layers.reverse();
}

function gitignoreIn(root: string, place: string, prefix: string): Layer[] {
  const path = childPath(place, '.gitignore');
  const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isFile() || stats.size > MAX_GITIGNORE_BYTES)
    throw new Error(`"${path}" must be a regular file of at most 1 MiB.`);
  return [{ rules: compiled(decode(readFileSync(`${root}/${path}`))), prefix }];
}

/** Every Artifact below a `.gitignore` needs its rules, and compiling them costs more than applying them. */
const compiledByText = new Map<string, Ignore>();

function compiled(text: string): Ignore {
  if (compiledByText.size > 256) compiledByText.clear();
  const rules = compiledByText.get(text) ?? ignoreRules(text);
  compiledByText.set(text, rules);
  return rules;
}
