import { lstatSync } from 'node:fs';

const SECOND_NS = 1_000_000_000n;
const BIGINT = { bigint: true } as const;

/** The states of a flag that two threads share, so that only one of them checks an Artifact's stamps. */
export const CHECK = { open: 0, taken: 1, unchanged: 2 } as const;

/** Four fields for each file below `base`: size, inode, and change and modification times in nanoseconds. */
export function stampsOf(base: string, files: string[]): BigInt64Array<ArrayBuffer> {
  const fields = new BigInt64Array(files.length * 4);
  files.forEach((path, index) => {
    const { size, ino, ctimeNs, mtimeNs } = lstatSync(base + path, BIGINT);
    fields[index * 4] = size;
    fields[index * 4 + 1] = ino;
    fields[index * 4 + 2] = ctimeNs;
    fields[index * 4 + 3] = mtimeNs;
  });
  return fields;
}

export function sizeOf(fields: BigInt64Array, index: number): number {
  return Number(fields[index * 4]);
}

/** The latest change time, in milliseconds. */
export function lastWrite(fields: BigInt64Array): number {
  let latestNs = 0n;
  for (let place = 2; place < fields.length; place += 4) {
    const changedNs = fields[place] ?? 0n;
    if (changedNs > latestNs) latestNs = changedNs;
  }
  return Number(latestNs / 1_000_000n);
}

/**
 * Whether any write after `nowNs` must change the file's times. One that follows within the same tick of the file system's
 * clock need not, so a digest taken that soon is never trusted again. Some systems tick every two seconds.
 */
export function isSettled(fields: BigInt64Array, index: number, nowNs: bigint): boolean {
  const isOld = (timeNs = nowNs): boolean =>
    nowNs - timeNs > (timeNs % SECOND_NS === 0n ? 2n * SECOND_NS : 0n) + SECOND_NS / 4n;
  return isOld(fields[index * 4 + 2]) && isOld(fields[index * 4 + 3]);
}

/** The paths of a snapshot, where NUL separates them. */
export function splitPaths(paths = ''): string[] {
  return paths === '' ? [] : paths.split('\0');
}
