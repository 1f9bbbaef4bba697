import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Principal } from '#core/domain/access/principal.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { readTextIfPresent, sha256 } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { personalFolder } from '#core/workspace/settings/personal.ts';

/** Each is a file of plain text in the state directory, so there is no format to go wrong. */
function pathOf({ core, id }: Workspace, principal: Principal, request: string): string {
  return join(personalFolder(core, principal), 'comments', id, `${sha256(request)}.txt`);
}

/** What was typed for a request and not sent. */
export function readDraft(workspace: Workspace, principal: Principal, request: string): string {
  return readTextIfPresent(pathOf(workspace, principal, request)) ?? '';
}

/** An empty text removes the draft. */
export function keepDraft(workspace: Workspace, principal: Principal, request: string, text: string): void {
  const path = pathOf(workspace, principal, request);
  try {
    if (text === '') return rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, text, { mode: 0o600, fsync: false });
  } catch (error) {
    throw explainStorageError(error, path);
  }
}
