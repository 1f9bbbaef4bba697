import { mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Publication, Publications, PublishedFile } from '#core/adapters/cluster/publications.ts';
import { SignalboxError, tolerating } from '#core/domain/basics/errors.ts';
import { Owner } from '#core/platform/storage/owner.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import { insidePath } from '#core/workspace/config/machine.ts';

/** Whoever can write to the database must not get to write anywhere on a machine. */
export function isInside({ path }: PublishedFile): boolean {
  return insidePath(path) === path.replace(/\/$/, '');
}

function folderOf(path: string): string {
  return path.endsWith('/') ? path : dirname(path);
}

export function writePublished(root: string, { path, content }: PublishedFile): void {
  if (content || path.endsWith('/')) mkdirSync(join(root, folderOf(path)), { recursive: true });
  // A new file, which no cache can take for the old one.
  if (content && !path.endsWith('/')) replaceFile(join(root, path), content, { fsync: false });
}

/** This process's own copy of the published files, in the state directory. It goes when the process does. */
export class PublishedCopy implements Disposable {
  readonly folder: string;
  publication?: Publication;
  readonly #publications: Publications;
  readonly #owner: Owner;
  readonly #hashes = new Map<string, string>();

  constructor(publications: Publications, home: string, name: string) {
    const copies = join(home, 'published');
    this.#publications = publications;
    this.#owner = new Owner(join(copies, 'owners'));
    this.folder = join(copies, this.#owner.claim(), name);
    for (const id of readdirSync(copies)) {
      if (id !== 'owners' && !this.#owner.isAlive(id)) rmSync(join(copies, id), { recursive: true, force: true });
    }
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  /** Brings it to the latest version, and tells whether that is another. One call at a time. */
  async update(): Promise<boolean> {
    const latest = await this.#publications.latest();
    if (!latest) {
      const advice =
        'Run "signalbox publish" in the workspace, or "signalbox migrate --to postgres" to bring its sessions too';
      throw new SignalboxError(
        'no-workflow',
        `Nothing is published in the database of SIGNALBOX_DATABASE_URL. ${advice}.`,
      );
    }
    if (latest.at === this.publication?.at) return false;
    const known = Object.fromEntries(this.#hashes);
    const files = (await this.#publications.files(known)).filter(isInside);
    const paths = new Set(files.map(({ path }) => path));
    // From here on nothing waits, so no step sees a part of each version. After a fault, the next call does the rest.
    for (const path of this.#hashes.keys()) if (!paths.has(path)) this.#remove(path);
    for (const file of files) {
      writePublished(this.folder, file);
      this.#hashes.set(file.path, file.hash);
    }
    this.publication = latest;
    return true;
  }

  #remove(path: string): void {
    if (!path.endsWith('/')) rmSync(join(this.folder, path), { force: true });
    this.#hashes.delete(path);
    // Only an empty folder can be removed so.
    for (let above = folderOf(path); above !== '.'; above = dirname(above))
      tolerating(() => rmdirSync(join(this.folder, above)));
  }

  [Symbol.dispose](): void {
    rmSync(dirname(this.folder), { recursive: true, force: true });
    this.#owner[Symbol.dispose]();
  }
}
