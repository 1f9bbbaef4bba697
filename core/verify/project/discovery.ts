import { join, posix } from 'node:path';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { TomlDiagnostic } from '#core/domain/basics/toml.ts';
import { pace } from '#core/platform/pace.ts';
import { readText, readTextIfPresent } from '#core/platform/storage/files.ts';
import type { Artifact } from '../declarations/model.ts';
import { childPath, ignoreRules, SESSIONS_FOLDER } from './ignore-rules.ts';
import { list, type Listing, type Listings } from './listing.ts';
import { checkFileTargets } from './scope.ts';

/** A declaration's text, and what its place says about its Artifact. */
export interface FoundDeclaration extends Pick<Artifact, 'kind' | 'path' | 'folder' | 'declaration'> {
  text: string;
}

/** Unsaved text, by root-relative file. The file need not exist yet. */
export type Drafts = ReadonlyMap<string, string>;

export interface Discovery {
  /** In project order. */
  found: FoundDeclaration[];
  diagnostics: TomlDiagnostic[];
  /** The directories that were read, under the declaration of the nearest folder Artifact. */
  listings: Map<string, Listings>;
}

export async function discover(root: string, drafts: Drafts): Promise<Discovery> {
  const { found, diagnostics, listings }: Discovery = { found: [], diagnostics: [], listings: new Map() };
  const report = (file: string, message: string): void =>
    void diagnostics.push({ file, line: 1, column: 1, path: '', message });
  const rules = readTextIfPresent(join(root, '.artfignore'));
  const ignored = rules === undefined ? undefined : ignoreRules(rules);
  const draftsIn = Map.groupBy(drafts.keys(), (file) => posix.dirname(file));

  function pick(folder: string, listing: Listing): { declarations: Set<string>; subfolders: string[] } {
    const declarations = new Set(draftsIn.get(folder)?.map((file) => posix.basename(file)));
    const subfolders: string[] = [];
    for (const kind of ['files', 'others', 'folders'] as const) {
      const isFolder = kind === 'folders';
      for (const name of isFolder ? listing.folders : listing[kind].filter(bearsOnDiscovery)) {
        const path = childPath(folder, name);
        const alwaysRead = name === 'index.artf' || path === '.artf';
        if (path === '.artifactizeignore') report(path, '.artifactizeignore was renamed to .artfignore.');
        else if (!alwaysRead && ignored?.ignores(isFolder ? `${path}/` : path)) continue;
        else if (name.endsWith('.artf')) {
          if (kind === 'files') declarations.add(name);
          else report(path, 'A declaration must be a regular file, not a folder, link or special file.');
        } else if (isFolder) {
          if (name !== '.git' && name !== 'node_modules' && path !== SESSIONS_FOLDER) subfolders.push(path);
        } else if (name === 'artifactize.json') {
          report(path, 'artifactize.json is no longer read; declare this Artifact in index.artf (TOML).');
        }
      }
    }
    return { declarations, subfolders };
  }

  const pending: { folder: string; owned?: Listings }[] = [{ folder: '.' }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    await pace();
    const { folder } = next;
    let listing: Listing;
    try {
      listing = list(`${root}/${folder}`);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT')
        report(folder, `Cannot read this folder (${codeOf(error)}). List it in .artfignore.`);
      continue;
    }
    const { declarations, subfolders } = pick(folder, listing);
    const isArtifact = declarations.delete('index.artf');
    const owned = (isArtifact ? new Map<string, Listing>() : next.owned)?.set(folder, listing);
    if (isArtifact && owned) listings.set(childPath(folder, 'index.artf'), owned);
    for (const name of [...(isArtifact ? ['index.artf'] : []), ...[...declarations].sort()]) {
      const declaration = childPath(folder, name);
      try {
        const text = drafts.get(declaration) ?? readDeclaration(`${root}/${declaration}`);
        found.push({ ...placeOf(root, folder, name), folder, declaration, text });
      } catch (error) {
        report(declaration, messageOf(error));
      }
    }
    for (const subfolder of subfolders.sort().reverse()) pending.push({ folder: subfolder, owned });
  }
  return { found, diagnostics, listings };
}

function bearsOnDiscovery(name: string): boolean {
  return name.endsWith('.artf') || name.includes('artifactize');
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
