import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, messageOf, tolerating } from '#core/domain/basics/errors.ts';
import { documentFormatOf, type Section } from '#core/domain/resources/documents.ts';
import { Scope } from '#core/platform/scope.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import { readDocument } from '../../../documents/documents.ts';
import { hasBinaryExtension } from '../binary.ts';
import { isContentError } from '../context.ts';
import { readLines } from '../lines.ts';
import { UNREADABLE, type Walk, walk } from '../scans.ts';
import type { Entry } from './passage-index.ts';
import { passagesOf } from './passages.ts';

const MAX_FILE_MB = 16;

const readers = new Scope();

/** The stamp of each file that could hold text, by real path. `onFolder` hears of a folder before it is listed. */
export function stampsOf(root: Walk, onFolder?: (real: string) => void): Map<string, string> {
  const stamps = new Map<string, string>();
  const { paths } = walk(root, onFolder);
  for (const path of paths === '' ? [] : paths.split('\0')) {
    if (hasBinaryExtension(path) && !documentFormatOf(path)) continue;
    const real = join(root.real, path.slice(root.path.length));
    const stamp = stampAt(real);
    if (stamp) stamps.set(real, stamp);
  }
  return stamps;
}

export function stampAt(real: string): string | undefined {
  return tolerating(() => stampOf(lstatSync(real, { throwIfNoEntry: false })), UNREADABLE);
}

/** The stamp is from before the reading, so a file that changes meanwhile is read again. */
export async function entryOf(real: string, stamp: string): Promise<Entry> {
  const format = documentFormatOf(real);
  try {
    const sections: Section[] = format ? await readDocument(readers, real, format) : [];
    const lines = format
      ? undefined
      : readLines({ real, offset: 0, limit: Infinity, maxBytes: MAX_FILE_MB * 2 ** 20, needsTotal: false });
    const problem = lines?.isCut
      ? `is indexed only to its first ${MAX_FILE_MB} MB.`
      : sections.some(({ scannedPage }) => scannedPage)
        ? 'has scanned pages, which hold no text.'
        : undefined;
    return { real, stamp, passages: passagesOf(lines ? [{ text: lines.text }] : sections), problem };
  } catch (error) {
    if (isContentError(error))
      return {
        real,
        stamp,
        passages: [],
        problem: messageOf(error).replace(/Pass encoding.*/, 'Use grep, with encoding.'),
      };
    if (!hasCode(error, UNREADABLE)) throw error;
    // With no stamp, it is tried again at the next look: another program may only have held it for a moment.
    return { real, stamp: '', passages: [], problem: 'could not be opened.' };
  }
}
