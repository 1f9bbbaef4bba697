import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { decode } from '#core/platform/storage/files.ts';
import { TEXT_BYTES, toolError } from './output.ts';

const LINE_FEED = 0x0a;

type Page = {
  lines: { number: number; text: string }[];
  startLine: number;
  endLine: number | null;
  lineCount: number;
  totalLines?: number;
  truncated: boolean;
  nextOffset: number | null;
};

export function isText(bytes: Buffer): boolean {
  return !bytes.includes(0) && isUtf8(bytes);
}

export function requireText(bytes: Buffer): string {
  if (!isText(bytes)) throw toolError('The file is not UTF-8 text.');
  return decode(bytes);
}

/** Up to `limit` whole lines from line `offset`, with their endings. It holds one page in memory, never the file. */
export async function readLines(path: string, offset: number, limit: number, signal: AbortSignal): Promise<Page> {
  const { bytes, skipped } = await bytesFromLine(path, offset, signal);
  let end = 0;
  for (let taken = 0; taken < limit && end < bytes.length; taken++) {
    const next = bytes.indexOf(LINE_FEED, end) + 1 || bytes.length;
    if (next > TEXT_BYTES) break;
    end = next;
  }
  const truncated = end < bytes.length;
  if (truncated && end === 0) throw toolError(`Line ${offset} is longer than 64 KiB.`);
  const texts = requireText(bytes.subarray(0, end)).match(/[^\n]*\n|[^\n]+/g) ?? [];
  return {
    lines: texts.map((text, index) => ({ number: offset + index, text })),
    startLine: offset,
    endLine: texts.length > 0 ? offset + texts.length - 1 : null,
    lineCount: texts.length,
    ...(!truncated && { totalLines: skipped + texts.length }),
    truncated,
    nextOffset: truncated ? offset + texts.length : null,
  };
}

/** More than a page of bytes from the start of a line, or all that is left, and how many lines came before. */
async function bytesFromLine(
  path: string,
  line: number,
  signal: AbortSignal,
): Promise<{ bytes: Buffer; skipped: number }> {
  let bytes = Buffer.alloc(0);
  let skipped = 0;
  let midLine = false;
  for await (const chunk of createReadStream(path, { signal }) as AsyncIterable<Buffer>) {
    let at = 0;
    while (skipped < line - 1 && at < chunk.length) {
      const feed = chunk.indexOf(LINE_FEED, at);
      midLine = feed === -1;
      at = midLine ? chunk.length : feed + 1;
      if (!midLine) skipped++;
    }
    bytes = Buffer.concat([bytes, chunk.subarray(at)]);
    if (bytes.length > TEXT_BYTES) break;
  }
  return { bytes, skipped: skipped + Number(midLine) };
}
