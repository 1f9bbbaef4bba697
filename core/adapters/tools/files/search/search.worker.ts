import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { serveJobs } from '#core/platform/worker-pool.ts';
import type { Walk } from '../scans.ts';
import { entryOf, stampAt, stampsOf } from './entries.ts';
import { PassageIndex } from './passage-index.ts';
import type { Passage } from './passages.ts';
import { WatchedRoot } from './watched-root.ts';

const MAX_WATCHED = 32;
const MAX_PER_FILE = 3;
/** A network drive reports no changes that others make, so every file is looked at if that was longer ago than this. */
const RECHECK_MS = 30_000;

export interface Query {
  text: string;
  mounts: Walk[];
  /** The session's own files, which are never kept in the index. */
  session: Walk[];
  limit: number;
  /** Agent paths that the caller has found that it may not show. */
  hidden: Set<string>;
  /** Differs once this process has changed a mount, which the system may not have reported yet. */
  mountWrites: number;
}

export interface Answer {
  passages: (Passage & { path: string })[];
  problems: { path: string; problem: string }[];
}

const index = new PassageIndex(workerData);
for (const root of index.roots()) if (!existsSync(root)) index.dropRoot(root);

/** By what is walked. The one used last comes last. */
const watched = new Map<string, { root: WatchedRoot; checkedAt: number; mountWrites: number }>();

function rootOf(walk: Walk, { mountWrites }: Query): WatchedRoot {
  const key = JSON.stringify(walk);
  let known = watched.get(key);
  if (known?.mountWrites !== mountWrites || Date.now() - known.checkedAt >= RECHECK_MS) {
    known = { root: known?.root ?? new WatchedRoot(index, walk), checkedAt: Date.now(), mountWrites };
    known.root.suspect();
  }
  watched.delete(key);
  watched.set(key, known);
  for (const [oldest, { root }] of [...watched].slice(0, -MAX_WATCHED)) {
    root[Symbol.dispose]();
    watched.delete(oldest);
  }
  return known.root;
}

/** Gives nothing while there are files left to index, so that other sessions get their turns and a cancel is heard. */
serveJobs(async (query: Query): Promise<Answer | undefined> => {
  const { text, mounts, session, limit, hidden } = query;
  // Lets the watchers report what changed just before the query came.
  for (let turn = 0; turn < 2; turn++) await setImmediate();
  for (const walk of mounts) if (!(await rootOf(walk, query).catchUp())) return undefined;

  const own = await Promise.all(session.flatMap((walk) => [...stampsOf(walk)].map((file) => entryOf(...file))));
  const pathsOf = (real: string): string[] =>
    [...session, ...mounts].flatMap((root) => {
      const inside = root.real.endsWith(sep) ? root.real : root.real + sep;
      if (real !== root.real && !real.startsWith(inside)) return [];
      const path = [root.path, real.slice(inside.length).replaceAll(sep, '/')].filter(Boolean).join('/');
      return hidden.has(path) ||
        root.shadowed.some(
          (mount) => mount !== root.path && mount.startsWith(root.path) && `${path}/`.startsWith(`${mount}/`),
        )
        ? []
        : path;
    });
  return index.including(own, () => {
    const passages: Answer['passages'] = [];
    const counts = new Map<string, number>();
    for (const { real, ...passage } of index.matches(text)) {
      const [path] = pathsOf(real);
      const count = counts.get(real) ?? 0;
      if (!path || count === MAX_PER_FILE || (count === 0 && !stampAt(real))) continue;
      counts.set(real, count + 1);
      if (passages.push({ path, ...passage }) === limit) break;
    }
    const problems = index.problems().flatMap(({ real, problem }) =>
      pathsOf(real)
        .slice(0, 1)
        .map((path) => ({ path, problem })),
    );
    return { passages, problems };
  });
});
