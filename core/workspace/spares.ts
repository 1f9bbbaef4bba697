import { existsSync, linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, tolerating } from '#core/domain/basics/errors.ts';
import { identityOf, readText } from '#core/platform/storage/files.ts';
import type { Workspace } from './core.ts';

// `git clean -xfd` deletes `sessions/`. So each file of the journal has a second name outside the working tree: a hard
// link, which takes no room, costs a commit nothing, and is never behind.

/** Names the workspace that a folder of spares is for. */
const OWNER = '.workspace';
const ORPHAN_MS = 30 * 24 * 3_600_000;

/** The state directory's and, since a link cannot leave its disk, the repository's. A rename keeps their names. */
function spareFolders({ root, core }: Workspace): string[] {
  const name = identityOf(root);
  if (!name) return [];
  const git = gitFolderAbove(root);
  return [join(core.home, 'journals', name), ...(git ? [join(git, 'signalbox', name)] : [])];
}

function gitFolderAbove(folder: string): string | undefined {
  const git = join(folder, '.git');
  if (existsSync(join(git, 'HEAD'))) return git;
  return dirname(folder) === folder ? undefined : gitFolderAbove(dirname(folder));
}

/** Gives each file its second name, where a disk allows that. */
export function keepSpare(workspace: Workspace, files: readonly string[]): void {
  for (const folder of spareFolders(workspace)) {
    try {
      if (mkdirSync(folder, { recursive: true, mode: 0o700 })) tolerating(() => dropOrphans(dirname(folder)));
      for (const file of files) {
        const spare = join(folder, basename(file));
        if (identityOf(spare) === identityOf(file)) continue;
        rmSync(spare, { force: true });
        link(file, spare);
      }
      if (readText(join(folder, OWNER)).text !== workspace.root) writeFileSync(join(folder, OWNER), workspace.root);
      return;
    } catch (error) {
      // `doctor` says so when no folder would take them.
      if (codeOf(error) === undefined) throw error;
    }
  }
}

export function hasSpare(workspace: Workspace, file: string): boolean {
  return spareFolders(workspace).some((folder) => identityOf(join(folder, basename(file))) === identityOf(file));
}

export function dropSpare(workspace: Workspace, files: readonly string[]): void {
  for (const folder of spareFolders(workspace)) {
    for (const file of files) tolerating(() => rmSync(join(folder, basename(file)), { force: true }));
  }
}

/** Gives up all of a workspace's spares. Any whose file is gone is put in `keepIn` first. */
export function releaseSpares(workspace: Workspace, keepIn?: string): void {
  for (const folder of spareFolders(workspace).filter((one) => existsSync(one))) {
    for (const name of readdirSync(folder)) {
      if (!keepIn || name === OWNER) continue;
      mkdirSync(keepIn, { recursive: true });
      link(join(folder, name), join(keepIn, name));
    }
    rmSync(folder, { recursive: true });
  }
}

/** Puts back those of `files` that are missing, in order, if the last has a spare. Tells whether it had. */
export function restoreSpare(workspace: Workspace, files: readonly string[]): boolean {
  const folder = spareFolders(workspace).find((one) => existsSync(join(one, basename(files.at(-1) ?? ''))));
  if (!folder) return false;
  for (const file of files) {
    const spare = join(folder, basename(file));
    mkdirSync(dirname(file), { recursive: true });
    if (existsSync(spare)) link(spare, file);
  }
  return true;
}

/** Another process may have come first. */
function link(existing: string, name: string): void {
  tolerating(() => linkSync(existing, name), ['EEXIST']);
}

/** Frees the journals of workspaces that were deleted a month ago. Losing a name is the last change to such a file. */
function dropOrphans(parent: string): void {
  for (const name of readdirSync(parent)) {
    const folder = join(parent, name);
    const root = readText(join(folder, OWNER)).text;
    if (!root || identityOf(root) === name) continue;
    const files = readdirSync(folder).map((file) => statSync(join(folder, file)));
    if (files.every(({ nlink, ctimeMs }) => nlink === 1 && ctimeMs < Date.now() - ORPHAN_MS))
      rmSync(folder, { recursive: true });
  }
}
