import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync } from 'node:fs';
import { isLogicalPath } from '../declarations/references.ts';
import { childPath, SESSIONS_FOLDER } from '../project/ignore-rules.ts';
import { list, type Listings } from '../project/listing.ts';
import { inspect } from '../project/scope.ts';
import { excludedAmong, Gitignores, type Layer, type Exclusions, withoutCatchAlls } from './exclusions.ts';

const MAX_ENTRIES = 10_000;
/** Beside one of these, `target/` is what the build writes. Anywhere else it may well be source. */
const BUILD_FILES = ['Cargo.toml', 'pom.xml', 'build.sbt', 'project.clj'];
/** What is there only to keep a folder in git. */
const PLACEHOLDER = /(^|\/)\.(gitignore|gitkeep|keep)$/;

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
): { files: string[]; verdicts: Exclusions; allLeftOut: boolean } {
  const placeOf = (path: string): string => (path === '.' ? folder : childPath(folder, path));
  const directories = files.filter(
    (path) => listings?.has(placeOf(path)) || inspect(root, placeOf(path)) === 'directory',
  );
  const named = new Set(files.filter((path) => !directories.includes(path)));
  const skipped = new Set(folder === '.' ? [...children, SESSIONS_FOLDER] : children);
  const found = [...named];
  const walked = new Set<string>();
  const verdicts: Exclusions = {};
  let leftOut = false;

  /** `obeyed` picks, of the `.gitignore` rules that reach a directory, those that hold there. */
  function walk(directory: string, inherited: Layer[], obeyed: (layers: Layer[]) => Layer[]): void {
    if (walked.has(directory)) return;
    walked.add(directory);
    const place = placeOf(directory);
    const listing = listings?.get(place) ?? list(`${root}/${place}`);
    const names = [...listing.files, ...listing.others, ...listing.folders.map((name) => `${name}/`)];
    const hasRules = names.includes('.gitignore') || names.includes('.gitignore/');
    const layers = obeyed(hasRules ? [...gitignores.in(root, place), ...inherited] : inherited);
    // The declaration's own patterns go first and cannot negate, so nothing re-includes what they exclude.
    const own =
      ignore.length > 0 ? [{ text: ignore.join('\n'), prefix: directory === '.' ? '' : `${directory}/` }] : [];
    const excluded = new Set(excludedAmong(names, [...own, ...layers], known, verdicts));

    names.forEach((marked, index) => {
      const isDirectory = marked.endsWith('/');
      const name = isDirectory ? marked.slice(0, -1) : marked;
      if (name === '.git' || name.endsWith('.pyc')) return;
      const path = childPath(directory, name);
      if (isDirectory ? name === '__pycache__' || skipped.has(path) : name.endsWith('.artf')) return;
      if (excluded.has(index) || (isDirectory && isBuilt(name, names))) return void (leftOut = true);
      if (!isLogicalPath(path)) throw refusal(placeOf(path), 'has a name that not every system can read');
      if (name.includes('\uFFFD') && isMisread(name, `${root}/${place}`))
        throw refusal(placeOf(path), 'has a name that is not UTF-8');
      if (isDirectory) {
        walk(path, seenFrom(marked, layers), obeyed === none ? none : all);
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

  // Deepest first, so that a directory is walked as a named one even where another that is named holds it.
  for (const directory of directories.sort((a, b) => Number(a === '.') - Number(b === '.') || b.length - a.length)) {
    const [filesBefore, foldersBefore] = [found.length, walked.size];
    walk(directory, gitignores.above(root, placeOf(directory)), directory === '.' ? all : withoutCatchAlls);
    const isInside = (path: string): boolean => path.startsWith(`${directory}/`) && !PLACEHOLDER.test(path);
    if (directory === '.' || found.some(isInside)) continue;
    // To name a directory in which git ignores everything can only mean to have that hashed.
    found.length = filesBefore;
    for (const visited of [...walked].slice(foldersBefore)) walked.delete(visited);
    walk(directory, [], none);
  }
  const isEmpty = found.every((path) => children.length === 0 && PLACEHOLDER.test(path) && !named.has(path));
  return { files: found, verdicts, allLeftOut: leftOut && isEmpty };
}

const all = (layers: Layer[]): Layer[] => layers;
const none = (): Layer[] => [];

function seenFrom(subfolder: string, layers: Layer[]): Layer[] {
  return layers.map(({ text, prefix }) => ({ text, prefix: prefix + subfolder }));
}

/** Whether the replacement character in a name stands for other bytes. */
function isMisread(name: string, directory: string): boolean {
  return readdirSync(directory, 'buffer').some((raw) => !isUtf8(raw) && raw.toString() === name);
}

function isBuilt(folder: string, siblings: string[]): boolean {
  return folder === 'node_modules' || (folder === 'target' && BUILD_FILES.some((file) => siblings.includes(file)));
}

export function refusal(path: string, cause: string): Error {
  return new Error(
    `${JSON.stringify(path)} ${cause}. Leave it out with fingerprint.ignore, fingerprint.files or .gitignore.`,
  );
}
