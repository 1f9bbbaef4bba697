import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { tolerating } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import { type Ending, type Invocation, runProcess } from '#core/platform/process/run.ts';
import { service } from '#core/platform/scope.ts';
import { namesIn } from '#core/platform/storage/files.ts';
import { Owner } from '#core/platform/storage/owner.ts';
import { rename } from '#core/platform/storage/renames.ts';
import type { Core } from '#core/workspace/core.ts';
import { privateFolders } from '../../execution/private-folders.ts';

// Each live tool session has a folder here, holding `<owner>.json`: all that another process needs to clean up after it.

const STOP_TIMEOUT_MS = 30_000;

export interface SessionRecord {
  version: 1;
  root: string;
  /** The environment is not kept, since it holds secrets. */
  stop: Omit<Invocation, 'env'> & { stdin: string };
}

const ownerOf = service((core: Core) => new Owner(join(core.home, 'tool-session-owners')));
const folderOf = (core: Core): string => join(core.home, 'tool-sessions');
const recordPath = (core: Core, folder: string): string => join(folder, `${ownerOf(core).claim()}.json`);

export function makeSessionFolder(core: Core): string {
  mkdirSync(folderOf(core), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(folderOf(core), 's'));
  mkdirSync(sessionDirIn(folder), { mode: 0o700 });
  return folder;
}

/** What `ARTIFACTIZE_SESSION_DIR` names. It is short, because harnesses put sockets in it. */
export function sessionDirIn(folder: string): string {
  return join(folder, 'd');
}

/** The private folders and the environment of a session's `start` or `stop`. */
export function stepFolders(
  folder: string,
  step: string,
  root: string,
  env: Environment,
): ReturnType<typeof privateFolders> {
  return privateFolders(join(folder, step), root, { ...env, ARTIFACTIZE_SESSION_DIR: sessionDirIn(folder) });
}

export function saveRecord(core: Core, folder: string, record: SessionRecord): void {
  const draft = join(folder, 'draft');
  writeFileSync(draft, JSON.stringify(record));
  rename(draft, recordPath(core, folder));
}

export async function runStop(folder: string, { root, stop }: SessionRecord, env: Environment): Promise<Ending> {
  const { ending } = await runProcess({
    ...stop,
    env: stepFolders(folder, 'stop', root, env).env,
    timeoutMs: STOP_TIMEOUT_MS,
  });
  return ending;
}

/** Runs `stop` for the sessions of a dead process in this project, and removes them. Their harnesses died with it. */
export async function recoverSessions(core: Core, root: string, env: Environment): Promise<void> {
  for (const name of namesIn(folderOf(core))) {
    const folder = join(folderOf(core), name);
    const record = tolerating(() => adopt(core, folder, root), ['ENOENT', 'ENOTDIR']);
    if (!record) continue;
    await runStop(folder, record, env);
    await rm(folder, { recursive: true, force: true });
  }
}

/** Takes over an orphaned record by renaming it, which only one process can do. */
function adopt(core: Core, folder: string, root: string): SessionRecord | undefined {
  const file = readdirSync(folder).find((name) => name.endsWith('.json'));
  if (!file || ownerOf(core).isAlive(file.slice(0, -'.json'.length))) return undefined;
  const record: SessionRecord = JSON.parse(readFileSync(join(folder, file), 'utf8'));
  if (record.version !== 1 || record.root !== root) return undefined;
  rename(join(folder, file), recordPath(core, folder));
  return record;
}
