import { existsSync, readdirSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Core } from '#core/workspace/core.ts';
import { readLimits } from '../execution/limits.ts';
import { storeOf } from '../store/verification-store.ts';

export interface Pruned {
  dryRun: boolean;
  /** The scratch folders and conversations that were removed, or would be. */
  removed: string[];
}

/** Removes the scratch output of ended Runs, and the oldest conversations beyond their limit. Records and raw logs stay. */
export async function prune(
  core: Core,
  { olderThanMs = 0, dryRun = false }: { olderThanMs?: number; dryRun?: boolean },
): Promise<Pruned> {
  const store = storeOf(core);
  store.reapRuns();
  const before = Date.now() - olderThanMs;
  const removed: string[] = [];
  for (const { id, status, completedAt } of store.readRuns(undefined, -1, 0)) {
    if (completedAt === null || status === 'SIGNOFFS_PENDING' || Date.parse(completedAt) > before) continue;
    for (const execution of foldersIn(join(core.home, 'runs', id))) removed.push(...foldersIn(execution));
  }
  removed.push(...(await excessConversations(core.home)));
  if (dryRun) return { dryRun, removed };
  for (const path of removed) await rm(path, { recursive: true, force: true });
  store.forgetCaches((root) => !existsSync(root));
  return { dryRun, removed };
}

function foldersIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

async function excessConversations(home: string): Promise<string[]> {
  const folder = join(home, 'agent-sessions');
  const paths = (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
  let room = readLimits(home).agentSessions;
  return files
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)
    .filter(({ stats }) => (room -= stats.size) < 0)
    .map(({ path }) => path);
}
