import { hash } from 'node:crypto';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { orNothing } from '#core/domain/basics/errors.ts';

// A content is cut where its own bytes say, so an edit changes only the chunks that it touches, and its versions share
// all the others. Reading does not depend on where the cuts are.

/** Up to here a content is kept whole and plain, since chunks would cost more than they save. */
const WHOLE_BYTES = 8192;
/** A few milliseconds of work. */
const SEGMENT_BYTES = 2 ** 18;
/** How many bytes before a cut decide on it: the bits of the rolling hash. */
const WINDOW = 32;
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => hash('sha256', Uint8Array.of(byte), 'buffer').readInt32BE());

export interface Chunk {
  /** SHA-256 of `content`. */
  hash: Buffer;
  content: Uint8Array;
}

/** A stretch of a content, as the chunks that make it up. One chunk may be among them several times. */
export interface Segment {
  start: number;
  bytes: number;
  chunks: Chunk[];
}

export function isKeptWhole(content: Uint8Array): boolean {
  return content.length <= WHOLE_BYTES;
}

/** Each is worked out when it is asked for, so that other work can go on between them. */
export function* segmentsOf(content: Uint8Array): Generator<Segment> {
  // A version costs one new chunk and a list of all of them, so the best size grows with the root of the content's.
  const bits = Math.max(11, Math.floor(Math.log2(content.length) / 2) + 2);
  for (let end = 0; end < content.length;) {
    const start = end;
    const chunks: Chunk[] = [];
    while (end < Math.min(content.length, start + SEGMENT_BYTES)) {
      const cut = nextCut(content, end, bits);
      // Files mostly grow at the end, where each version then costs a smaller chunk.
      const chunk = content.subarray(end, cut < content.length ? cut : nextCut(content, end, bits - 2));
      end += chunk.length;
      chunks.push({ hash: hash('sha256', chunk, 'buffer'), content: chunk });
    }
    yield { start, bytes: end - start, chunks };
  }
}

/** A chunk has 2 ** `bits` bytes on average, at least half as many, and at most eight times. */
function nextCut(content: Uint8Array, start: number, bits: number): number {
  const earliest = start + 2 ** (bits - 1);
  const latest = Math.min(content.length, start + 2 ** (bits + 3));
  const shift = WINDOW - (bits - 1);
  for (let at = earliest - WINDOW, rolling = 0; at < latest; at++) {
    rolling = ((rolling << 1) + GEAR[content[at]!]!) | 0;
    if (rolling >>> shift === 0 && at >= earliest) return at + 1;
  }
  return latest;
}

/** A chunk as it is stored: compressed with Zstandard, unless that makes it no shorter. */
export function packed(chunk: Uint8Array): Uint8Array {
  const compressed = zstdCompressSync(chunk, { pledgedSrcSize: chunk.length, chunkSize: chunk.length + 64 });
  return compressed.length < chunk.length ? compressed : chunk;
}

/** The chunk of `bytes` bytes that was stored so, or nothing if it is damaged. */
export function unpacked(stored: Uint8Array, bytes: number): Uint8Array | undefined {
  if (stored.length === bytes) return stored;
  const chunk = orNothing(() => zstdDecompressSync(stored, { chunkSize: bytes + 64, maxOutputLength: bytes }));
  return chunk?.length === bytes ? chunk : undefined;
}
