import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tolerating } from '#core/domain/basics/errors.ts';
import { isSecretEntry } from '../protection.ts';
import { UNREADABLE, type Walk } from '../scans.ts';
import { entryOf, stampsOf } from './entries.ts';
import type { Entry, PassageIndex } from './passage-index.ts';

/** Linux reports a folder's own entries only. Elsewhere one watcher covers the tree. */
const WATCHES_TREES = process.platform !== 'linux';
/** Each batch is one transaction, which other processes wait for. */
const BATCH_MS = 250;
const MAX_REPORTED = 1000;

/**
 * Keeps the index true to one mounted folder or file. Looking at every file costs several times a query, so it is
 * done only after the system has reported a change to a folder, or when `suspect` says so.
 */
export class WatchedRoot implements Disposable {
  readonly #index: PassageIndex;
  readonly #walk: Walk;
  #watchers: FSWatcher[] = [];
  #folders = new Set<string>();
  readonly #reported = new Set<string>();
  #isSuspect = true;
  #unread: [real: string, stamp: string][] = [];

  constructor(index: PassageIndex, walk: Walk) {
    this.#index = index;
    this.#walk = walk;
    index.addRoot(walk.real);
  }

  suspect(): void {
    this.#isSuspect = true;
  }

  /** Does a little of what is left, and tells whether that was all. */
  async catchUp(): Promise<boolean> {
    if (this.#unread.length === 0) {
      if (!this.#isSuspect) this.#lookAtReported();
      if (this.#isSuspect) this.#look();
    }
    const entries: Entry[] = [];
    const until = performance.now() + BATCH_MS;
    while (this.#unread.length > 0 && performance.now() < until) {
      entries.push(...(await Promise.all(this.#unread.splice(-4).map((file) => entryOf(...file)))));
    }
    this.#index.update(entries);
    return this.#unread.length === 0;
  }

  [Symbol.dispose](): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #lookAtReported(): void {
    const { secrets } = this.#walk;
    for (const real of this.#reported) {
      const stats = tolerating(() => lstatSync(real, { throwIfNoEntry: false }), UNREADABLE);
      if (this.#folders.has(real) || stats?.isDirectory()) return this.suspect();
      if (!this.#folders.has(dirname(real)) || (secrets && isSecretEntry(secrets, real, basename(real)))) continue;
      if (stats?.isFile())
        this.#unread.push(...stampsOf({ ...this.#walk, path: basename(real), base: '', real, isFile: true }));
      else this.#index.update([], [real]);
    }
    this.#reported.clear();
  }

  #look(): void {
    const { real, isFile } = this.#walk;
    // Anew, since a folder that was replaced has taken its watcher with it.
    this[Symbol.dispose]();
    this.#isSuspect = false;
    this.#reported.clear();
    this.#folders = new Set();
    try {
      if (isFile || WATCHES_TREES) this.#watch(isFile ? dirname(real) : real, !isFile);
      const now = stampsOf(this.#walk, (folder) => {
        this.#folders.add(folder);
        if (!WATCHES_TREES) this.#watch(folder, false);
      });
      const known = this.#index.stampsIn(real);
      this.#index.update(
        [],
        [...known.keys()].filter((file) => !now.has(file)),
      );
      this.#unread = [...now].filter(([file, stamp]) => known.get(file) !== stamp).reverse();
    } catch (error) {
      this.suspect();
      throw error;
    }
  }

  #watch(folder: string, recursive: boolean): void {
    const suspect = (): void => this.suspect();
    const report = (_kind: string, name: string | null): void => {
      // A folder reports its own removal under its own name.
      if (!name || name === basename(folder) || this.#walk.isFile || this.#reported.size > MAX_REPORTED) suspect();
      else this.#reported.add(join(folder, name));
    };
    try {
      this.#watchers.push(watch(folder, { recursive, persistent: false }, report).on('error', suspect));
    } catch {
      // Past the system's limit on watchers, every query looks for itself.
      suspect();
    }
  }
}
