import { globSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { Workspace } from '../core.ts';
import { explainStorageError } from '../storage/database.ts';
import { sha256 } from '../storage/files.ts';

const storedDraft = z.object({ format: z.literal(1), path: z.string(), text: z.string(), base: z.string().nullable() });

/** Unsaved text, kept in the state directory. `base` is the version of the file that it was edited from. */
export type Draft = Omit<z.infer<typeof storedDraft>, 'format'>;

const folderOf = ({ core, id }: Workspace): string => join(core.home, 'drafts', id);
const fileOf = (workspace: Workspace, path: string): string => join(folderOf(workspace), `${sha256(path)}.json`);

export function keepDraft(workspace: Workspace, draft: Draft): void {
  const file = fileOf(workspace, draft.path);
  try {
    mkdirSync(folderOf(workspace), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(file, JSON.stringify({ format: 1, ...draft }), { mode: 0o600 });
  } catch (error) {
    throw explainStorageError(error, file);
  }
}

export function dropDraft(workspace: Workspace, path: string): void {
  rmSync(fileOf(workspace, path), { force: true });
}

/** A draft that this release cannot read is passed over, and left where it is. */
export function listDrafts(workspace: Workspace): Draft[] {
  const cwd = folderOf(workspace);
  return globSync('*.json', { cwd }).flatMap((name) => {
    try {
      const { path, text, base } = storedDraft.parse(JSON.parse(readFileSync(join(cwd, name), 'utf8')));
      return [{ path, text, base }];
    } catch {
      return [];
    }
  });
}
