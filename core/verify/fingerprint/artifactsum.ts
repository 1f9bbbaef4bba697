import { createHash, hash } from 'node:crypto';
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { Listings } from '../project/listing.ts';
import type { Snapshot } from '../store/caches.ts';
import type { Gitignores } from './exclusions.ts';
import { CHECK, isSettled, lastWrite, sizeOf, splitPaths, stampsOf } from './stamps.ts';
import { type Coverage, coveredFiles, refusal } from './walk.ts';

const MAX_BYTES = 1024 ** 3;
/** The width of a stamp, and of a digest. */
const WIDTH = 32;

export interface SumTask {
  coverage: Coverage;
  previous?: Snapshot;
  /** Directories that were read a moment ago. */
  listings?: Listings;
  /** A flag shared with the thread that is checking the stamps of `previous`. */
  check?: Uint8Array;
}

/** `writtenAt` is the latest change time among the files, in milliseconds, unless `check` spared looking. */
export type SumResult =
  | { kind: 'same'; allLeftOut: boolean; writtenAt?: number }
  | { kind: 'new'; allLeftOut: boolean; writtenAt: number; snapshot: Snapshot }
  | { kind: 'failed'; message: string }
  | { kind: 'over-budget' };

/** Computes an artifactsum, reading only the files that may have changed, and none if they exceed `budgetBytes`. */
export function artifactsum(task: SumTask, budgetBytes = Infinity, gitignores?: Gitignores): SumResult {
  try {
    return compute(task, budgetBytes, gitignores);
  } catch (error) {
    // A file that was listed may have gone since.
    if (task.listings) return artifactsum({ ...task, listings: undefined }, budgetBytes, gitignores);
    return { kind: 'failed', message: messageOf(error) };
  }
}

function compute(task: SumTask, budgetBytes: number, gitignores?: Gitignores): SumResult {
  const { coverage, previous, listings, check } = task;
  const now = Date.now();
  const base = `${coverage.root}/${coverage.folder}/`;
  const walk = coveredFiles(coverage, previous && JSON.parse(previous.verdicts), gitignores, listings);
  const { files, allLeftOut } = walk;
  const paths = files.join('\0');
  const verdicts = JSON.stringify(walk.verdicts);
  const sameFiles = previous?.paths === paths && previous.verdicts === verdicts;
  if (check && Atomics.exchange(check, 0, CHECK.taken) === CHECK.unchanged && sameFiles)
    return { kind: 'same', allLeftOut };
  const fields = stampsOf(base, files);
  const stamps = Buffer.from(fields.buffer);
  const writtenAt = lastWrite(fields);
  if (sameFiles && stamps.equals(previous.stamps)) return { kind: 'same', allLeftOut, writtenAt };

  const digests = Buffer.alloc(files.length * WIDTH);
  const offsets = new Map(splitPaths(previous?.paths).map((path, index) => [path, index * WIDTH]));
  const unread: { path: string; offset: number; size: number }[] = [];
  let totalBytes = 0;
  files.forEach((path, index) => {
    const file = { path, offset: index * WIDTH, size: sizeOf(fields, index) };
    const before = offsets.get(path);
    totalBytes += file.size;
    if (
      previous &&
      before !== undefined &&
      stamps.compare(previous.stamps, before, before + WIDTH, file.offset, file.offset + WIDTH) === 0
    ) {
      digests.set(previous.digests.subarray(before, before + WIDTH), file.offset);
    } else {
      unread.push(file);
      if (!isSettled(fields, index, now)) stamps.fill(0, file.offset, file.offset + WIDTH);
    }
  });
  if (totalBytes > MAX_BYTES) throw refusal(coverage.folder, 'holds more than 1 GiB');
  // Opening a file costs about as much as hashing 8 KiB of it.
  if (unread.reduce((cost, { size }) => cost + size + 8192, 0) > budgetBytes) return { kind: 'over-budget' };
  for (const { path, offset, size } of unread) digests.write(digestOf(base + path, size), offset, 'hex');
  const snapshot = { value: valueOf(paths, digests), paths, stamps, digests, verdicts };
  return { kind: 'new', allLeftOut, writtenAt, snapshot };
}

let chunk: Buffer | undefined;

export function digestOf(path: string, size: number): string {
  chunk ??= Buffer.allocUnsafeSlow(1024 * 1024);
  const file = openToHash(path);
  try {
    let length = readSync(file, chunk, 0, chunk.length, null);
    if (length === size && length < chunk.length) return hash('sha256', chunk.subarray(0, length));
    const digest = createHash('sha256');
    for (; length > 0; length = readSync(file, chunk, 0, chunk.length, null)) digest.update(chunk.subarray(0, length));
    return digest.digest('hex');
  } finally {
    closeSync(file);
  }
}

/** Spares the disk a write for each file that is read. Only Linux has it, and only for a file's owner. */
let keepAccessTime: number = constants.O_NOATIME ?? 0;

function openToHash(path: string): number {
  try {
    // The flags hold even if the file has just been swapped for a link or a pipe.
    return openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | keepAccessTime);
  } catch (error) {
    if (keepAccessTime === 0 || codeOf(error) !== 'EPERM') throw error;
    keepAccessTime = 0;
    return openToHash(path);
  }
}

function valueOf(paths: string, digests: Buffer): string {
  // As latin1, bytes sort and join as plain strings. NUL sorts first, so a path still precedes its extensions.
  const raw = digests.toString('latin1');
  const lines = splitPaths(Buffer.from(paths).toString('latin1')).map(
    (path, index) => `${path}\0${raw.slice(index * WIDTH, (index + 1) * WIDTH)}`,
  );
  return `artifactsum:${hash('sha256', Buffer.from(lines.sort().join(''), 'latin1'))}`;
}

/** From each path to the first 16 hex digits of its digest. */
export function manifestOf(snapshot: Snapshot): Record<string, string> {
  const hex = Buffer.from(snapshot.digests).toString('hex');
  return Object.fromEntries(
    splitPaths(snapshot.paths).map((path, index) => [path, hex.slice(index * WIDTH * 2, index * WIDTH * 2 + 16)]),
  );
}
