import { lstatSync } from 'node:fs';

/** The states of a flag that two threads share, so that only one of them checks an Artifact's stamps. */
export const CHECK = { open: 0, taken: 1, unchanged: 2 } as const;

/** Four fields for each file below `base`: size, inode, and change and modification times in milliseconds. */
export function stampsOf(base: string, files: string[]): Float64Array<ArrayBuffer> {
  const fields = new Float64Array(files.length * 4);
  files.forEach((path, index) => {
    const { size, ino, ctimeMs, mtimeMs } = lstatSync(base + path);
    fields.set([size, ino, ctimeMs, mtimeMs], index * 4);
  });
  return fields;
}

export function sizeOf(fields: Float64Array, index: number): number {
  return fields[index * 4] ?? 0;
}

/** The latest change time, in whole milliseconds. */
export function lastWrite(fields: Float64Array): number {
  return Math.floor(fields.reduce((latest, field, place) => (place % 4 === 2 && field > latest ? field : latest), 0));
}

/**
 * Whether any write after `now` must change the file's times. One that follows within the same tick of the file system's
 * clock need not, so a digest taken that soon is never trusted again. Some systems tick every two seconds.
 */
export function isSettled(fields: Float64Array, index: number, now: number): boolean {
  const isOld = (time = now): boolean => now - time > (time % 1000 === 0 ? 2250 : 250);
  return isOld(fields[index * 4 + 2]) && isOld(fields[index * 4 + 3]);
}

/** The paths of a snapshot, where NUL separates them. */
export function splitPaths(paths = ''): string[] {
  return paths === '' ? [] : paths.split('\0');
}
