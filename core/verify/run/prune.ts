import { existsSync, readdirSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn } from '#core/platform/storage/files.ts';
import type { Core } from '#core/workspace/core.ts';
import { readLimits } from '../execution/limits.ts';
import { storeOf } from '../store/verification-store.ts';

const DAY_MS = 86_400_000;

export interface Pruned {
  dryRun: boolean;
  /** The scratch folders and conversations that were removed, or would be. */
  removed: string[];
  /** The ids of the Runs that were deleted, or would be. */
  runs: string[];
}

interface PruneOptions {
  olderThanMs?: number;
  /** Deletes the Runs themselves, with their logs and results, whatever `keepDays` says. */
  runs?: boolean;
  dryRun?: boolean;
}

/** Removes the scratch output of ended Runs, the Runs that are no longer to be kept, and excess conversations. */
export async function prune(core: Core, { olderThanMs = 0, runs: all, dryRun = false }: PruneOptions): Promise<Pruned> {
  const store = storeOf(core);
  store.reapRuns();
  const before = Date.now() - olderThanMs;
  const keptMs = all ? 0 : retentionMsOf(core);
  const expiry = Math.max(0, Math.min(before, Date.now() - keptMs));
  const runs = dryRun ? store.expiredRuns(expiry) : await deleteRuns(core, expiry);
  const removed: string[] = [];
  for (const { id, status, completedAt } of store.readRuns(undefined, -1, 0)) {
    if (completedAt === null || status === 'SIGNOFFS_PENDING' || Date.parse(completedAt) > before) continue;
    for (const execution of foldersIn(join(core.home, 'runs', id))) removed.push(...foldersIn(execution));
  }
  removed.push(...(await excessConversations(core.home)));
  if (dryRun) return { dryRun, removed, runs };
  for (const path of removed) await rm(path, { recursive: true, force: true });
  store.forgetCaches((root) => !existsSync(root));
  store.compact();
  return { dryRun, removed, runs };
}

/** Applies `keepDays`, if it is set. Later Runs fill the space, so the database is not compacted. */
export async function deleteExpiredRuns(core: Core): Promise<void> {
  const expiry = Date.now() - retentionMsOf(core);
  if (expiry > 0) await deleteRuns(core, expiry);
}

function retentionMsOf({ home }: Core): number {
  return (readLimits(home).keepDays ?? Infinity) * DAY_MS;
}

async function deleteRuns(core: Core, beforeMs: number): Promise<string[]> {
  const ids = storeOf(core).deleteRunsBefore(beforeMs);
  const gone = new Set(ids);
  const conversations = conversationsIn(core.home).filter((path) =>
    gone.has(/(run-\w+)-\d+\.jsonl$/.exec(path)?.[1] ?? ''),
  );
  for (const path of [...ids.map((id) => join(core.home, 'runs', id)), ...conversations])
    await rm(path, { recursive: true, force: true });
  return ids;
}

function foldersIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

function conversationsIn(home: string): string[] {
  const folder = join(home, 'agent-sessions');
  return namesIn(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(folder, name));
}

async function excessConversations(home: string): Promise<string[]> {
  const files = await Promise.all(conversationsIn(home).map(async (path) => ({ path, stats: await stat(path) })));
  let room = readLimits(home).agentSessions;
  return files
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)
    .filter(({ stats }) => (room -= stats.size) < 0)
    .map(({ path }) => path);
}
