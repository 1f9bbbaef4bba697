import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync } from 'node:fs';
import { isLogicalPath } from '../declarations/references.ts';
import { childPath, SESSIONS_FOLDER } from '../project/ignore-rules.ts';
import { list, type Listings } from '../project/listing.ts';
import { inspect } from '../project/scope.ts';
import { excludedAmong, Gitignores, type Layer, type Exclusions } from './exclusions.ts';

const MAX_ENTRIES = 10_000;
const SKIPPED_FOLDERS = new Set(['__pycache__', 'target', 'node_modules']);

/** Which files an artifactsum covers. `folder` is relative to `root`, and the rest to `folder`. */
export interface Coverage {
  root: string;
  folder: string;
  files: string[];
  ignore: string[];
  children: string[];
}

/**
 * The distinct files that are covered, relative to the Artifact's folder. Throws on what cannot be hashed. Every
 * directory is read each time, unless it just was for `listings`: not all file systems change a directory's times when a
 * file is added to it.
 */
export function coveredFiles(
  { root, folder, files, ignore, children }: Coverage,
  known: Exclusions = {},
  gitignores = new Gitignores(),
  listings?: Listings,
): { files: string[]; verdicts: Exclusions } {
  const placeOf = (path: string): string => (path === '.' ? folder : childPath(folder, path));
  const directories = files.filter(
    (path) => listings?.has(placeOf(path)) || inspect(root, placeOf(path)) === 'directory',
  );
  const named = new Set(files.filter((path) => !directories.includes(path)));
  const skipped = new Set(folder === '.' ? [...children, SESSIONS_FOLDER] : children);
  const found = [...named];
  const walked = new Set<string>();
  const verdicts: Exclusions = {};

  function walk(directory: string, inherited: Layer[]): void {
    if (walked.has(directory)) return;
    walked.add(directory);
    const place = placeOf(directory);
    const listing = listings?.get(place) ?? list(`${root}/${place}`);
    const names = [...listing.files, ...listing.others, ...listing.folders.map((name) => `${name}/`)];
    const hasRules = names.includes('.gitignore') || names.includes('.gitignore/');
    const layers = hasRules ? [...gitignores.in(root, place), ...inherited] : inherited;
    // The declaration's own patterns go first and cannot negate, so nothing re-includes what they exclude.
    const own =
      ignore.length > 0 ? [{ text: ignore.join('\n'), prefix: directory === '.' ? '' : `${directory}/` }] : [];
    const excluded = new Set(excludedAmong(names, [...own, ...layers], known, verdicts));

    names.forEach((marked, index) => {
      const isDirectory = marked.endsWith('/');
      const name = isDirectory ? marked.slice(0, -1) : marked;
      if (excluded.has(index) || name === '.git' || name.endsWith('.pyc')) return;
      const path = childPath(directory, name);
      if (isDirectory ? SKIPPED_FOLDERS.has(name) || skipped.has(path) : name.endsWith('.artf')) return;
      if (!isLogicalPath(path)) throw refusal(placeOf(path), 'has a name that not every system can read');
      if (
        name.includes('\uFFFD') &&
        readdirSync(`${root}/${place}`, 'buffer').some((raw) => !isUtf8(raw) && raw.toString() === name)
      ) {
        throw refusal(placeOf(path), 'has a name that is not UTF-8');
      }
      if (isDirectory) {
        const below = layers.map(({ text, prefix }) => ({ text, prefix: `${prefix}${marked}` }));
        walk(path, below);
      } else if (index >= listing.files.length) {
        const isLink = lstatSync(`${root}/${placeOf(path)}`).isSymbolicLink();
        throw refusal(placeOf(path), `is a ${isLink ? 'symbolic link' : 'special file'}`);
      } else if (named.size === 0 || !named.has(path)) {
        found.push(path);
      }
      if (found.length + walked.size - 1 > MAX_ENTRIES)
        throw refusal(folder, 'holds more than 10,000 files and folders');
    });
  }

  for (const directory of directories) walk(directory, gitignores.above(root, placeOf(directory)));
  return { files: found, verdicts };
}

export function refusal(path: string, cause: string): Error {
  return new Error(
    `${JSON.stringify(path)} ${cause}. Leave it out with fingerprint.ignore, fingerprint.files or .gitignore.`,
  );
}
