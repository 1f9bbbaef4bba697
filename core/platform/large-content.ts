import { createHash } from 'node:crypto';
import { pace } from './pace.ts';

/** A few milliseconds of work. Larger content is hashed, masked and stored in chunks, with the thread kept free. */
export const CHUNK_BYTES: number = 2 ** 20;
/** Content that no commit has named this long after it was stored was left by a refusal or a crash. */
export const UNCLAIMED_MS = 3_600_000;

export function isLarge(content: string | Uint8Array | null | undefined): content is Uint8Array {
  return content instanceof Uint8Array && content.length > CHUNK_BYTES;
}

export async function hashInChunks(content: Uint8Array): Promise<string> {
  const hash = createHash('sha256');
  for (let start = 0; start < content.length; start += CHUNK_BYTES) {
    if (isLarge(content)) await pace();
    hash.update(content.subarray(start, start + CHUNK_BYTES));
  }
  return hash.digest('hex');
}
