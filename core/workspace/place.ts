import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonWithin } from '#core/domain/basics/json.ts';
import { storing } from '#core/platform/storage/database.ts';
import { identityOf, readText } from '#core/platform/storage/files.ts';
import type { Workspace } from './core.ts';
import { keepSpare } from './spares.ts';

/** Where the journal lives, as `place.json` beside it says. */
interface Place {
  root?: string;
  /** Of the workspace's folder and of the file itself. A rename keeps both, and no copy does. */
  identity?: string;
}

export function journalFolderOf({ root }: Workspace): string {
  return join(root, 'sessions', '.journal');
}

const placeFileOf = (workspace: Workspace): string => join(journalFolderOf(workspace), 'place.json');

const identityHere = (workspace: Workspace): string =>
  `${identityOf(workspace.root)} ${identityOf(placeFileOf(workspace))}`;

function readPlace(workspace: Workspace): Place | undefined {
  const { text } = readText(placeFileOf(workspace));
  // It is empty while it is being made, and after a full disk.
  return text ? (jsonWithin(text) ?? {}) : undefined;
}

/** The folder that this one's journal was copied from. While there is one, nothing here may start or go on unasked. */
export function originalOf(workspace: Workspace): string | undefined {
  const place = readPlace(workspace);
  if (!place) return undefined;
  const { root = workspace.root, identity } = place;
  return identity !== identityHere(workspace) || isSnapshot(workspace.root, root) ? root : undefined;
}

/** A file system's snapshot keeps every identity, on another device. */
function isSnapshot(copy: string, original: string): boolean {
  if (copy === original || identityOf(copy) !== identityOf(original)) return false;
  return statSync(copy).dev !== statSync(original).dev;
}

/** Makes this folder the live one. */
export function adopt(workspace: Workspace): void {
  const file = placeFileOf(workspace);
  storing(file, () => {
    mkdirSync(journalFolderOf(workspace), { recursive: true });
    if (!existsSync(file)) writeFileSync(file, '');
    // In place, since another file would have another identity.
    writeFileSync(file, JSON.stringify({ root: workspace.root, identity: identityHere(workspace) }));
  });
  keepSpare(workspace, [file]);
}

export function markAsCopy(workspace: Workspace, original: string): void {
  writeFileSync(placeFileOf(workspace), JSON.stringify({ root: original }), { flush: true });
}

/** Has a journal that does not know its place yet, or whose folder was renamed, learn it. */
export function notePlace(workspace: Workspace): void {
  if (readPlace(workspace)?.root !== workspace.root && !originalOf(workspace)) adopt(workspace);
  else keepSpare(workspace, [placeFileOf(workspace)]);
}
