import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { storing } from './database.ts';
import { replaceFile } from './renames.ts';

/** Writes a file of the state directory, whole or not at all, for its owner alone. Throws `storage`. */
export function savePrivately(path: string, text: string, { fsync = true } = {}): void {
  storing(path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, text, { mode: 0o600, fsync });
  });
}
