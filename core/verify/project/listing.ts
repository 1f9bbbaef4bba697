import { readdirSync } from 'node:fs';

/** The names in a directory. Links are not followed. */
export interface Listing {
  files: string[];
  folders: string[];
  /** Links and special files. */
  others: string[];
}

/** By each directory's path from the project's root. */
export type Listings = Map<string, Listing>;

export function list(directory: string): Listing {
  const listing: Listing = { files: [], folders: [], others: [] };
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    (entry.isFile() ? listing.files : entry.isDirectory() ? listing.folders : listing.others).push(entry.name);
  }
  return listing;
}
