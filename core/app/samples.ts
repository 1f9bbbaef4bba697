import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Core } from '../core.ts';
import { SignalboxError } from '../pure/errors.ts';
import { explainStorageError } from '../storage/database.ts';
import { INSTALLATION } from './installation.ts';

const SAMPLE_PARTS = ['workflows', 'skills', 'data', 'AGENTS.md', 'signalbox.toml'];

/** By hand, because `cpSync` cannot read from the packed app's archive. */
function filesUnder(path: string): string[] {
  const stats = statSync(join(INSTALLATION, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(INSTALLATION, path)).flatMap((name) => filesUnder(join(path, name)));
}

/** Copies the samples into `folder`, and returns their paths. If any is there already, nothing is written. */
export function copySamples(folder: string): string[] {
  const files = SAMPLE_PARTS.flatMap(filesUnder);
  const taken = files.find((file) => existsSync(join(folder, file)));
  if (taken)
    throw new SignalboxError(
      'exists',
      `${join(folder, taken)} exists already, so nothing was copied. Choose another folder.`,
    );
  try {
    for (const file of files) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), readFileSync(join(INSTALLATION, file)), { flag: 'wx' });
    }
  } catch (error) {
    throw explainStorageError(error, folder);
  }
  return files;
}

/** The user's own copy of the sample workspace. It is made once, whole or not at all, and never overwritten. */
export function sampleWorkspace(core: Core): { folder: string; created: boolean } {
  const folder = join(core.home, 'Sample');
  if (existsSync(folder)) return { folder, created: false };
  mkdirSync(core.home, { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  try {
    copySamples(partial);
    renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return { folder, created: true };
}
