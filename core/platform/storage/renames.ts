import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { codeOf } from '#core/domain/basics/errors.ts';

const HELD = ['EPERM', 'EACCES', 'EBUSY'];
const WAITS_MS = [5, 10, 20, 40, 80, 160, 320, 640, 720];

/** On Windows, a virus scanner or indexer holds a new file for a moment, and renames fail meanwhile. Waits up to 2 s. */
export function patiently<T>(act: () => T, platform: string = process.platform): T {
  for (const waitMs of platform === 'win32' ? WAITS_MS : []) {
    try {
      return act();
    } catch (error) {
      if (!HELD.includes(codeOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
  return act();
}

export function rename(from: string, to: string): void {
  patiently(() => renameSync(from, to));
}

/** Writes a file whole or not at all. */
export function replaceFile(path: string, content: string | Buffer, options?: writeFileAtomic.Options): void {
  patiently(() => writeFileAtomic.sync(path, content, options));
}

/** `replaceFile`, with the thread kept free. */
export async function replaceLargeFile(path: string, content: Buffer): Promise<void> {
  for (const waitMs of process.platform === 'win32' ? WAITS_MS : []) {
    try {
      return await writeFileAtomic(path, content);
    } catch (error) {
      if (!HELD.includes(codeOf(error) ?? '')) throw error;
      await sleep(waitMs);
    }
  }
  return writeFileAtomic(path, content);
}
