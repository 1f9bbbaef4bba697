import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UNCLAIMED_MS } from '#core/adapters/journal/ahead.ts';
import { journalFileOf } from '#core/adapters/journal/connection.ts';
import type { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import type { FileChange } from '#core/adapters/tools/tool.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import type { Workspace } from '#core/workspace/core.ts';

// A large session file is written beside the journal with the thread kept free, and moved to its place in one go.

/** What a `file.changed` writes once it is committed. It goes with the event, since other commits may come first. */
export const pendingWrites: WeakMap<SessionEvent, { content: Uint8Array; draft?: string }> = new WeakMap();

/** Gives the draft's path. The journal must exist. */
export async function writeDraft(workspace: Workspace, content: Uint8Array): Promise<string> {
  const folder = join(dirname(journalFileOf(workspace).path), 'drafts');
  const draft = join(folder, `${Date.now()}-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    const unclaimed = (await readdir(folder)).filter((name) => Number.parseInt(name) < Date.now() - UNCLAIMED_MS);
    await Promise.all(unclaimed.map((name) => rm(join(folder, name), { force: true })));
    await writeFile(draft, content);
    return draft;
  } catch (error) {
    await rm(draft, { force: true });
    throw explainStorageError(error, folder);
  }
}

/** Changes a session file, by way of its draft if it has one that was not collected meanwhile. */
export function placeFile(files: AgentFiles, change: FileChange, draft?: string): void {
  if (!draft || !existsSync(draft)) return files.apply(change);
  const { real } = files.resolve(change.path, 'write');
  mkdirSync(dirname(real), { recursive: true });
  renameSync(draft, real);
}
