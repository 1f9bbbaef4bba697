import { existsSync, readdirSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { readSession, sessionFolder } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { idleRunner } from '#core/engine/inputs/idle-runner.ts';
import type { Runner } from '#core/engine/session/runner.ts';
import { fileChanged, readContent, recoverFiles } from '#core/engine/session/session-files.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openJournalFile } from './stores.ts';

/** The files of a case are scratch, and an imported session writes none. */
function idsWithFiles(workspace: Workspace): string[] {
  using file = openJournalFile(workspace);
  const query = "SELECT id FROM sessions WHERE summary ->> 'origin' NOT IN ('case', 'import')";
  return file.read((db) => db.sql<string>(query).pluck().all());
}

/** Gives what went wrong, a sentence each. One session's trouble does not keep the others from moving. */
async function forEachSession(
  workspace: Workspace,
  work: (open: () => Promise<Runner>, id: string) => Promise<void>,
): Promise<string[]> {
  const catalog = await inspectCatalog(workspace);
  const problems: string[] = [];
  for (const id of idsWithFiles(workspace)) {
    const open = async (): Promise<Runner> => idleRunner(workspace, await readSession(workspace, id), catalog);
    await work(open, id).catch((error: unknown) => {
      if (codeOf(error) === undefined) throw error;
      problems.push(`Session ${id}: ${messageOf(error)}`);
    });
  }
  return problems;
}

/** Takes into the journal what people have edited or added in session folders, which no other machine can see. */
export async function takeInFolders(workspace: Workspace): Promise<string[]> {
  const tooLarge: string[] = [];
  const problems = await forEachSession(workspace, async (open, id) => {
    const folder = await sessionFolder(workspace, id);
    if (!existsSync(folder)) return;
    const runner = await open();
    await recoverFiles(runner);
    for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
      const path = relative(folder, join(entry.parentPath, entry.name)).replaceAll(sep, '/');
      const found = entry.isFile() && !runner.session.files.has(path) ? runner.files().find(path) : undefined;
      if (!found?.stats || found.mount) continue;
      if (found.stats.size > MAX_FILE_BYTES) tooLarge.push(`Session ${id}: ${path} is too large for the journal.`);
      else await runner.commit([await fileChanged(runner, path, await readContent(found.real, found.stats.size))]);
    }
  });
  return [...problems, ...tooLarge];
}

export function fillFolders(workspace: Workspace): Promise<string[]> {
  return forEachSession(workspace, async (open) => recoverFiles(await open()));
}
