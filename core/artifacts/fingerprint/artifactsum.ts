import { createHash, hash } from 'node:crypto';
import { type BigIntStats, closeSync, constants, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../pure/errors.ts';
import { type Coverage, coveredFiles, refusal } from './walk.ts';

const MAX_BYTES = 1024 ** 3;
const STAMP_BYTES = 32;
const DIGEST_BYTES = 32;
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
}

export interface SumTask {
  coverage: Coverage;
  previous?: Snapshot;
}

export type SumResult =
  | { kind: 'same' }
  | { kind: 'new'; snapshot: Snapshot }
  | { kind: 'failed'; message: string }
  | { kind: 'over-budget' };

/** Computes an artifactsum, reading only the files that may have changed, and none if they exceed `budgetBytes`. */
export function artifactsum(task: SumTask, budgetBytes = Infinity): SumResult {
  try {
    return compute(task, budgetBytes);
  } catch (error) {
    return { kind: 'failed', message: messageOf(error) };
  }
}

function compute({ coverage, previous }: SumTask, budgetBytes: number): SumResult {
  const nowNs = BigInt(Date.now()) * 1_000_000n;
  const base = join(coverage.root, coverage.folder, '/');
  const files = coveredFiles(coverage);
  const fields = new BigInt64Array(files.length * 4);
  const stats = files.map((path, index) => {
    const stat = lstatSync(base + path, BIGINT);
    fields[index * 4] = stat.size;
    fields[index * 4 + 1] = stat.ino;
    fields[index * 4 + 2] = stat.ctimeNs;
    fields[index * 4 + 3] = stat.mtimeNs;
    return stat;
  });
  const stamps = Buffer.from(fields.buffer);
  const paths = files.join('\0');
  if (previous?.paths === paths && stamps.equals(previous.stamps)) return { kind: 'same' };

  const digests = Buffer.alloc(files.length * DIGEST_BYTES);
  const known = new Map(pathsOf(previous).map((path, index) => [path, index]));
  const unread: [index: number, size: number][] = [];
  for (const [index, stat] of stats.entries()) {
    const before = known.get(files[index] ?? '');
    if (
      previous &&
      before !== undefined &&
      nth(stamps, index, STAMP_BYTES).equals(nth(previous.stamps, before, STAMP_BYTES))
    ) {
      digests.set(nth(previous.digests, before, DIGEST_BYTES), index * DIGEST_BYTES);
    } else {
      unread.push([index, Number(stat.size)]);
      if (!isSettled(stat, nowNs)) nth(stamps, index, STAMP_BYTES).fill(0);
    }
  }
  if (stats.reduce((bytes, { size }) => bytes + Number(size), 0) > MAX_BYTES)
    throw refusal(coverage.folder, 'holds more than 1 GiB');
  // Opening a file costs about as much as hashing 8 KiB of it.
  if (unread.reduce((cost, [, size]) => cost + size + 8192, 0) > budgetBytes) return { kind: 'over-budget' };
  for (const [index, size] of unread) digests.write(digestOf(base + files[index], size), index * DIGEST_BYTES, 'hex');
  return { kind: 'new', snapshot: { value: valueOf(files, digests), paths, stamps, digests } };
}

/**
 * Whether any later write must change the file's times. One that follows within the same tick of the file system's
 * clock need not, so a digest taken that soon is never trusted again. Some systems tick every two seconds.
 */
function isSettled({ ctimeNs, mtimeNs }: BigIntStats, nowNs: bigint): boolean {
  return [ctimeNs, mtimeNs].every(
    (timeNs) => nowNs - timeNs > (timeNs % SECOND_NS === 0n ? 2n * SECOND_NS : 0n) + SECOND_NS / 4n,
  );
}

function nth(bytes: Uint8Array, index: number, width: number): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset + index * width, width);
}

function pathsOf(snapshot: Snapshot | undefined): string[] {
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

function valueOf(files: string[], digests: Buffer): string {
  // As latin1, UTF-8 bytes sort and join as plain strings. NUL sorts first, so a path still precedes its extensions.
  const lines = files.map((path, index) => {
    const digest = digests.toString('latin1', index * DIGEST_BYTES, (index + 1) * DIGEST_BYTES);
    return `${Buffer.from(path).toString('latin1')}\0${digest}`;
  });
  return `artifactsum:${hash('sha256', Buffer.from(lines.sort().join(''), 'latin1'))}`;
}

/** From each path to the first 16 hex digits of its digest. */
export function manifestOf(snapshot: Snapshot): Record<string, string> {
  const entries = pathsOf(snapshot).map((path, index) => [
    path,
    nth(snapshot.digests, index, DIGEST_BYTES).toString('hex', 0, 8),
  ]);
  return Object.fromEntries(entries);
}
