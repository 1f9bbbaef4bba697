import { createHash, hash } from 'node:crypto';
import { type BigIntStats, closeSync, constants, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../pure/errors.ts';
import type { Gitignores } from './exclusions.ts';
import { type Coverage, coveredFiles, refusal } from './walk.ts';

const MAX_BYTES = 1024 ** 3;
/** The width of a stamp, and of a digest. */
const WIDTH = 32;
const SECOND_NS = 1_000_000_000n;
const BIGINT = { bigint: true } as const;

/** An artifactsum, with what is needed to tell later, without reading them, which files are still the same. */
export interface Snapshot {
  value: string;
  /** Separated by NUL. */
  paths: string;
  /** For each path: size, inode, and change and modification times in nanoseconds. All zero if not to be trusted. */
  stamps: Uint8Array;
  digests: Uint8Array;
  /** The walk's `Verdicts`, as JSON. */
  verdicts: string;
}

export interface SumTask {
  coverage: Coverage;
  previous?: Snapshot;
}

/** `writtenAt` is the latest change time among the files, in milliseconds. */
export type SumResult =
  | { kind: 'same'; writtenAt: number }
  | { kind: 'new'; writtenAt: number; snapshot: Snapshot }
  | { kind: 'failed'; message: string }
  | { kind: 'over-budget' };

/** Computes an artifactsum, reading only the files that may have changed, and none if they exceed `budgetBytes`. */
export function artifactsum(task: SumTask, budgetBytes = Infinity, gitignores?: Gitignores): SumResult {
  try {
    return compute(task, budgetBytes, gitignores);
  } catch (error) {
    return { kind: 'failed', message: messageOf(error) };
  }
}

function compute({ coverage, previous }: SumTask, budgetBytes: number, gitignores?: Gitignores): SumResult {
  const nowNs = BigInt(Date.now()) * 1_000_000n;
  const base = join(coverage.root, coverage.folder, '/');
  const walk = coveredFiles(coverage, previous && JSON.parse(previous.verdicts), gitignores);
  const { files } = walk;
  const fields = new BigInt64Array(files.length * 4);
  let writtenNs = 0n;
  const stats = files.map((path, index) => {
    const stat = lstatSync(base + path, BIGINT);
    fields[index * 4] = stat.size;
    fields[index * 4 + 1] = stat.ino;
    fields[index * 4 + 2] = stat.ctimeNs;
    fields[index * 4 + 3] = stat.mtimeNs;
    if (stat.ctimeNs > writtenNs) writtenNs = stat.ctimeNs;
    return stat;
  });
  const writtenAt = Number(writtenNs / 1_000_000n);
  const stamps = Buffer.from(fields.buffer);
  const paths = files.join('\0');
  const verdicts = JSON.stringify(walk.verdicts);
  if (previous?.paths === paths && previous.verdicts === verdicts && stamps.equals(previous.stamps))
    return { kind: 'same', writtenAt };

  const digests = Buffer.alloc(files.length * WIDTH);
  const offsets = new Map(pathsOf(previous).map((path, index) => [path, index * WIDTH]));
  const unread: { path: string; offset: number; size: number }[] = [];
  let totalBytes = 0;
  stats.forEach((stat, index) => {
    const file = { path: files[index] ?? '', offset: index * WIDTH, size: Number(stat.size) };
    const before = offsets.get(file.path);
    totalBytes += file.size;
    if (
      previous &&
      before !== undefined &&
      stamps.compare(previous.stamps, before, before + WIDTH, file.offset, file.offset + WIDTH) === 0
    ) {
      digests.set(previous.digests.subarray(before, before + WIDTH), file.offset);
    } else {
      unread.push(file);
      if (!isSettled(stat, nowNs)) stamps.fill(0, file.offset, file.offset + WIDTH);
    }
  });
  if (totalBytes > MAX_BYTES) throw refusal(coverage.folder, 'holds more than 1 GiB');
  // Opening a file costs about as much as hashing 8 KiB of it.
  if (unread.reduce((cost, { size }) => cost + size + 8192, 0) > budgetBytes) return { kind: 'over-budget' };
  for (const { path, offset, size } of unread) digests.write(digestOf(base + path, size), offset, 'hex');
  return { kind: 'new', writtenAt, snapshot: { value: valueOf(paths, digests), paths, stamps, digests, verdicts } };
}

/**
 * Whether any later write must change the file's times. One that follows within the same tick of the file system's
 * clock need not, so a digest taken that soon is never trusted again. Some systems tick every two seconds.
 */
function isSettled({ ctimeNs, mtimeNs }: BigIntStats, nowNs: bigint): boolean {
  const isOld = (timeNs: bigint): boolean =>
    nowNs - timeNs > (timeNs % SECOND_NS === 0n ? 2n * SECOND_NS : 0n) + SECOND_NS / 4n;
  return isOld(ctimeNs) && isOld(mtimeNs);
}

function pathsOf(snapshot: Pick<Snapshot, 'paths'> | undefined): string[] {
  return snapshot?.paths ? snapshot.paths.split('\0') : [];
}

let chunk: Buffer | undefined;

function digestOf(path: string, size: number): string {
  chunk ??= Buffer.allocUnsafeSlow(1024 * 1024);
  // The flags hold even if the file has just been swapped for a link or a pipe.
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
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

function valueOf(paths: string, digests: Buffer): string {
  // As latin1, bytes sort and join as plain strings. NUL sorts first, so a path still precedes its extensions.
  const raw = digests.toString('latin1');
  const lines = pathsOf({ paths: Buffer.from(paths).toString('latin1') }).map(
    (path, index) => `${path}\0${raw.slice(index * WIDTH, (index + 1) * WIDTH)}`,
  );
  return `artifactsum:${hash('sha256', Buffer.from(lines.sort().join(''), 'latin1'))}`;
}

/** From each path to the first 16 hex digits of its digest. */
export function manifestOf(snapshot: Snapshot): Record<string, string> {
  const hex = Buffer.from(snapshot.digests).toString('hex');
  return Object.fromEntries(
    pathsOf(snapshot).map((path, index) => [path, hex.slice(index * WIDTH * 2, index * WIDTH * 2 + 16)]),
  );
}
