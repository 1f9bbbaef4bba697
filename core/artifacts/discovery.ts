import { type Dirent, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { codeOf, messageOf } from '../pure/errors.ts';
import type { TomlDiagnostic } from '../pure/toml.ts';
import { readText, readTextIfPresent } from '../storage/files.ts';
import { childPath, ignoreRules, SESSIONS_FOLDER } from './ignore-rules.ts';
import type { Artifact } from './model.ts';
import { pacer } from './pace.ts';
import { checkFileTargets } from './scope.ts';

/** A declaration's text, and what its place says about its Artifact. */
export interface Found extends Pick<Artifact, 'kind' | 'path' | 'folder' | 'declaration'> {
  text: string;
}

/** Unsaved text, by root-relative file. The file need not exist yet. */
export type Drafts = ReadonlyMap<string, string>;

/** Finds every declaration, in project order. */
export async function discover(
  root: string,
  drafts: Drafts,
): Promise<{ found: Found[]; diagnostics: TomlDiagnostic[] }> {
  const found: Found[] = [];
  const diagnostics: TomlDiagnostic[] = [];
  const report = (file: string, message: string): void =>
    void diagnostics.push({ file, line: 1, column: 1, path: '', message });
  const rules = readTextIfPresent(join(root, '.artfignore'));
  const ignored = rules === undefined ? undefined : ignoreRules(rules);
  const pace = pacer();

  const pending = ['.'];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    await pace();
    let entries: Dirent[];
    try {
      entries = readdirSync(join(root, folder), { withFileTypes: true });
    } catch (error) {
      if (codeOf(error) !== 'ENOENT')
        report(folder, `Cannot read this folder (${codeOf(error)}). List it in .artfignore.`);
      continue;
    }
    const subfolders: string[] = [];
    const names = new Set(
      [...drafts.keys()].filter((file) => posix.dirname(file) === folder).map((file) => posix.basename(file)),
    );
    for (const entry of entries) {
      const { name } = entry;
      const isDirectory = entry.isDirectory();
      if (!isDirectory && !name.endsWith('.artf') && !name.includes('artifactize')) continue;
      const path = childPath(folder, name);
      const alwaysRead = name === 'index.artf' || path === '.artf';
      if (path === '.artifactizeignore') report(path, '.artifactizeignore was renamed to .artfignore.');
      else if (!alwaysRead && ignored?.ignores(isDirectory ? `${path}/` : path)) continue;
      else if (name.endsWith('.artf')) {
        if (entry.isFile()) names.add(name);
        else report(path, 'A declaration must be a regular file, not a folder, link or special file.');
      } else if (isDirectory) {
        if (name !== '.git' && name !== 'node_modules' && path !== SESSIONS_FOLDER) subfolders.push(path);
      } else if (name === 'artifactize.json') {
        report(path, 'artifactize.json is no longer read; declare this Artifact in index.artf (TOML).');
      }
    }
    for (const name of [...(names.delete('index.artf') ? ['index.artf'] : []), ...[...names].sort()]) {
      const declaration = childPath(folder, name);
      try {
        const text = drafts.get(declaration) ?? readDeclaration(join(root, declaration));
        found.push({ ...placeOf(root, folder, name), folder, declaration, text });
      } catch (error) {
        report(declaration, messageOf(error));
      }
    }
    for (const subfolder of subfolders.sort().reverse()) pending.push(subfolder);
  }
  return { found, diagnostics };
}

function readDeclaration(path: string): string {
  const { text = '', problem } = readText(path);
  if (problem) throw new Error(problem);
  return text;
}

function placeOf(root: string, folder: string, name: string): Pick<Artifact, 'kind' | 'path'> {
  if (name === 'index.artf') return { kind: 'folder', path: folder };
  if (name === '.artf') {
    if (folder === '.') return { kind: 'graph', path: name };
    throw new Error(
      'A nameless .artf declares the graph, and belongs at the project root. For a folder, use index.artf.',
    );
  }
  const target = name.slice(0, -'.artf'.length);
  if (target.endsWith('.artf')) throw new Error('A declaration cannot be the target of a file Artifact.');
  if (target.includes(':')) throw new Error('The target of a file Artifact cannot have ":" in its name.');
  const place = { kind: 'file', path: childPath(folder, target) } as const;
  try {
    checkFileTargets({ root }, [place]);
  } catch (error) {
    throw new Error(`This declares the file beside it, but ${messageOf(error)}`, { cause: error });
  }
  return place;
}
