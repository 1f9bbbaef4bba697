import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fold } from '#core/domain/resources/paths.ts';
import { service } from '#core/platform/scope.ts';
import { namesIn, stampOf } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** A smaller folder is quick to list again. */
const KEPT_FROM = 50;

interface Listing {
  folder: string;
  stamp?: string;
  byFolded: Map<string, string[]>;
}

const stampAt = (folder: string): string | undefined => stampOf(statSync(folder, { throwIfNoEntry: false }));

/** Keeps the names in the large folder that is being filled, so that its last file costs what its first did. */
class FolderNames {
  #kept?: Listing;

  /** The names in `folder` that some disk takes for `name`, itself included. */
  namesLike(folder: string, name: string): string[] {
    const listing = this.#current(folder) ?? {
      folder,
      stamp: stampAt(folder),
      byFolded: Map.groupBy(namesIn(folder), fold),
    };
    if (listing.byFolded.size >= KEPT_FROM) this.#kept = listing;
    return listing.byFolded.get(fold(name)) ?? [];
  }

  /** All that agents make or remove goes through here, since a folder's stamp may miss the second of two quick changes. */
  change(file: string, kind: 'make' | 'remove', work: () => void): void {
    const [folder, name] = [dirname(file), basename(file)];
    const listing = kind === 'make' ? this.#current(folder) : undefined;
    this.#kept = undefined;
    work();
    if (!listing) return;
    listing.byFolded.set(fold(name), [...(listing.byFolded.get(fold(name)) ?? []), name]);
    this.#kept = { ...listing, stamp: stampAt(folder) };
  }

  #current(folder: string): Listing | undefined {
    return this.#kept?.folder === folder && this.#kept.stamp === stampAt(folder) ? this.#kept : undefined;
  }
}

export const folderNamesOf = service((_workspace: Workspace) => new FolderNames());
