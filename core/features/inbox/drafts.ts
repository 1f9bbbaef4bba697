import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { teamOf } from '#core/adapters/people/store.ts';
import type { Principal } from '#core/domain/access/principal.ts';
import { storing } from '#core/platform/storage/database.ts';
import { readTextIfPresent, sha256 } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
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
  if (text === '') storing(path, () => rmSync(path, { force: true }));
  else savePrivately(path, text, { fsync: false });
}
