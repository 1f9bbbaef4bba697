import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { readTextIfPresent, sha256 } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Each is a file of plain text in the state directory, so there is no format to go wrong. */
function pathOf({ core, id }: Workspace, request: string): string {
  return join(core.home, 'comments', id, `${sha256(request)}.txt`);
}

/** What was typed for a request and not sent. */
export function readDraft(workspace: Workspace, request: string): string {
  return readTextIfPresent(pathOf(workspace, request)) ?? '';
}

/** An empty text removes the draft. */
export function keepDraft(workspace: Workspace, request: string, text: string): void {
  const path = pathOf(workspace, request);
  try {
    if (text === '') return rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, text, { mode: 0o600, fsync: false });
  } catch (error) {
    throw explainStorageError(error, path);
  }
}
