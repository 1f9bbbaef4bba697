import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { call } from '../api/call.ts';

const PART_BYTES = 2 ** 20;

/** A version of a file that has been hashed. */
export interface Stored {
  workspace: string;
  hash: string;
  bytes: number;
}

/** The first `limit` bytes, in parts small enough that other messages pass between them. */
export async function readContent({ workspace, hash }: Stored, limit = Infinity): Promise<Uint8Array<ArrayBuffer>> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  for (let offset = 0; offset < limit; offset += PART_BYTES) {
    const length = Math.min(PART_BYTES, limit - offset);
    const part = Uint8Array.fromBase64((await call('inbox.content', { hash, offset, length }, workspace)).base64);
    parts.push(part);
    if (part.length < length) break;
  }
  return new Blob(parts).bytes();
}

export interface Content {
  bytes: Uint8Array;
  isPartial: boolean;
}

/** Mount it under the hash as its key: while a longer read loads, the shorter one stays. */
export function useContent(file: Stored, limit: number): UseQueryResult<Content> {
  const isPartial = file.bytes > limit;
  return useQuery({
    queryKey: ['content', file.workspace, file.hash, isPartial && limit],
    queryFn: async () => ({ bytes: await readContent(file, isPartial ? limit : Infinity), isPartial }),
    staleTime: Infinity,
    gcTime: 10_000,
    placeholderData: keepPreviousData,
  });
}
