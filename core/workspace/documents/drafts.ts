import { globSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { Principal } from '#core/domain/access/principal.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
import type { Workspace } from '../core.ts';
import { personalFolder } from '../settings/personal.ts';

const storedDraft = z.object({
  format: z.literal(1),
  path: z.string(),
  text: z.string(),
  base: z.string().nullable(),
  baseText: z.string().optional(),
});

/** Unsaved text, kept in the state directory. `base` is the version of the file that it was edited from, and `baseText` what that said. */
export type Draft = Omit<z.infer<typeof storedDraft>, 'format'>;

export type KeptDraft = Draft & { id: string; keptAt: number };

/** Whose drafts, of which folder. */
interface Drafter {
  workspace: Workspace;
  principal: Principal;
}

const folderOf = ({ workspace: { core, id }, principal }: Drafter): string =>
  join(personalFolder(core, principal), 'drafts', id);
const fileOf = (drafter: Drafter, id: string): string => join(folderOf(drafter), `${id}.json`);

/** Gives the draft's id. That depends on its text, so no window replaces or drops edits that it has not seen. */
export function keepDraft(drafter: Drafter, draft: Draft, replaces?: string): string {
  const content = JSON.stringify({ format: 1, ...draft });
  const id = sha256(content);
  savePrivately(fileOf(drafter, id), content);
  if (replaces && replaces !== id) dropDraft(drafter, replaces);
  return id;
}

export function dropDraft(drafter: Drafter, id: string): void {
  rmSync(fileOf(drafter, id), { force: true });
  drafter.workspace.changed('drafts', id);
}

/** The drafts, newest first, and the files of those that this release cannot read, which are left where they are. */
export function listDrafts(drafter: Drafter): { drafts: KeptDraft[]; unreadable: string[] } {
  const drafts: KeptDraft[] = [];
  const unreadable: string[] = [];
  for (const name of globSync('*.json', { cwd: folderOf(drafter) })) {
    const id = basename(name, '.json');
    const file = fileOf(drafter, id);
    try {
      const { format: _, ...draft } = storedDraft.parse(JSON.parse(readFileSync(file, 'utf8')));
      drafts.push({ ...draft, id, keptAt: statSync(file).mtimeMs });
    } catch (error) {
      // Another process may have dropped it just now.
      if (codeOf(error) !== 'ENOENT') unreadable.push(file);
    }
  }
  return { drafts: drafts.sort((a, b) => b.keptAt - a.keptAt), unreadable };
}
