import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { teamOf } from '#core/adapters/people/store.ts';
import type { Principal } from '#core/domain/access/principal.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { readTextIfPresent, sha256 } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { personalFolder } from '#core/workspace/settings/personal.ts';

/** A person's is kept with the team, since they may reach another server next. Any other is a file of plain text. */
function pathOf({ core, id }: Workspace, principal: Principal, request: string): string {
  return join(personalFolder(core, principal), 'comments', id, `${sha256(request)}.txt`);
}

/** What was typed for a request and not sent. */
export async function readDraft(workspace: Workspace, principal: Principal, request: string): Promise<string> {
  if (principal.kind === 'person')
    return teamOf(workspace.core).people.draft(principal.name, `${workspace.id} ${request}`);
  return readTextIfPresent(pathOf(workspace, principal, request)) ?? '';
}

/** An empty text removes the draft. */
export async function keepDraft(
  workspace: Workspace,
  principal: Principal,
  request: string,
  text: string,
): Promise<void> {
  if (principal.kind === 'person')
    return teamOf(workspace.core).people.keepDraft(principal.name, `${workspace.id} ${request}`, text);
  const path = pathOf(workspace, principal, request);
  try {
    if (text === '') return rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, text, { mode: 0o600, fsync: false });
  } catch (error) {
    throw explainStorageError(error, path);
  }
}
