import { type Dirent, type FSWatcher, lstatSync, watch } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, posix, sep } from 'node:path';
import { codeOf, ignoring, messageOf } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '../core.ts';

const SKIPPED = /^sessions(\/|$)|(^|\/)(\.git|node_modules)(\/|$)/;
const BURST_MS = 10;
/** Past this many paths in one burst, one event with no key stands for them all. */
const MAX_NAMED = 200;

/** Visits `folder` and each folder under it that the watcher covers. `list` reads one, so that it can be watched first. */
export async function walkFolders(
  root: string,
  folder: string,
  visit: (folder: string, list: () => Promise<Dirent[]>) => Promise<Dirent[]>,
): Promise<void> {
  // A folder that has gone, or that the user may not read, has nothing in it to report.
  const entries = await visit(folder, () => readdir(join(root, folder), { withFileTypes: true }).catch(() => []));
  for (const entry of entries) {
    const path = posix.join(folder, entry.name);
    if (entry.isDirectory() && !SKIPPED.test(path)) await walkFolders(root, path, visit);
  }
}

/**
 * Emits `changed('files', path)` for each file or folder that is added, changed or removed. It holds one watch for
 * the tree where the system can do that, and on Linux one for each folder, so its cost does not grow with the files.
 */
class Watcher implements Disposable {
  /** Resolves once every later change will be seen. */
  readonly ready: Promise<void>;
  /** Why some changes may go unseen. */
  problem?: string;
  readonly #workspace: Workspace;
  readonly #watches = new Map<string, FSWatcher>();
  readonly #changed = new Set<string | undefined>();
  #timer?: NodeJS.Timeout;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.ready = process.platform === 'linux' ? this.#watchFolders('') : Promise.resolve(this.#watch('', true));
  }

  #watchFolders(top: string): Promise<void> {
    return walkFolders(this.#workspace.root, top, async (folder, list) => {
      this.#watch(folder, false);
      const entries = await this.#workspace.whileOpen(list());
      // What a new folder gained before its watch began.
      if (top) for (const entry of entries) this.#report(posix.join(folder, entry.name));
      return entries;
    }).catch(ignoring(['closed']));
  }

  #watch(folder: string, recursive: boolean): void {
    if (this.#watches.has(folder)) return;
    try {
      const watcher = watch(join(this.#workspace.root, folder), { recursive }, (kind, name) => {
        if (name === null) return this.#report(undefined);
        const path = posix.join(folder, name.replaceAll(sep, '/'));
        if (kind === 'rename' && !recursive && !SKIPPED.test(path)) this.#follow(path);
        this.#report(path);
      });
      this.#watches.set(
        folder,
        watcher.on('error', (error) => this.#fail(error)),
      );
    } catch (error) {
      this.#fail(error);
    }
  }

  /** A watch stays with its folder when that is moved or replaced, so each under `path` is made anew. */
  #follow(path: string): void {
    if (this.#watches.has(path)) {
      for (const [folder, watcher] of this.#watches) {
        if (!`${folder}/`.startsWith(`${path}/`)) continue;
        watcher.close();
        this.#watches.delete(folder);
      }
    }
    try {
      if (lstatSync(join(this.#workspace.root, path), { throwIfNoEntry: false })?.isDirectory())
        void this.#watchFolders(path);
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    if (this.problem || ['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error) ?? '')) return;
    this.problem = `Changes on disk may not show by themselves: ${messageOf(error)}.`;
    this.#workspace.changed('workspaces');
  }

  #report(path: string | undefined): void {
    if (path !== undefined && SKIPPED.test(path)) return;
    this.#changed.add(path);
    this.#timer ??= setTimeout(() => {
      const paths = this.#changed.size > MAX_NAMED ? [undefined] : [...this.#changed];
      this.#changed.clear();
      this.#timer = undefined;
      for (const changed of paths) this.#workspace.changed('files', changed);
    }, BURST_MS);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    for (const watcher of this.#watches.values()) watcher.close();
  }
}

export const watcherOf = service((workspace: Workspace) => new Watcher(workspace));
