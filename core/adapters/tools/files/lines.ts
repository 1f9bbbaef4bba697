import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readSync } from 'node:fs';
import { decode } from '#core/platform/storage/files.ts';

const NEWLINE = 10;
const CHUNK_BYTES = 2 ** 20;
const MAX_LINE_BYTES = 2 ** 26;
/** How much of a long matching line a search shows. */
const EXCERPT_BYTES = 2000;

let scratch: Buffer | undefined;

/** A file in pieces that end with a line, each valid until the next. */
function* chunksOf(file: string): Generator<{ chunk: Buffer; isLast: boolean }> {
  const descriptor = openSync(file, 'r');
  try {
    let buffer = (scratch ??= Buffer.allocUnsafe(CHUNK_BYTES));
    let filled = 0;
    for (let read; (read = readSync(descriptor, buffer, filled, buffer.length - filled, null)) > 0;) {
      filled += read;
      if (filled < buffer.length) continue;
      const end = buffer.lastIndexOf(NEWLINE) + 1;
      if (end === 0 && buffer.length < MAX_LINE_BYTES) {
        buffer = Buffer.concat([buffer], buffer.length * 2);
        continue;
      }
      yield { chunk: buffer.subarray(0, end || filled), isLast: false };
      filled = buffer.copy(buffer, 0, end || filled);
    }
    if (filled > 0) yield { chunk: buffer.subarray(0, filled), isLast: true };
  } finally {
    closeSync(descriptor);
  }
}

function countNewlines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

export interface LineRange {
  file: string;
  offset: number;
  limit: number;
  maxBytes: number;
  /** Counting every line means reading the file to its end. */
  needsTotal: boolean;
}

export interface Lines {
  /** With its line endings, and no byte order mark. */
  text: string;
  /** The range is longer than `maxBytes`. */
  isCut: boolean;
  isUtf8: boolean;
  /** Whether the file goes on after the range. */
  hasMore: boolean;
  total: number;
}

/** Reads a range of lines in memory that does not grow with the file. Gives `undefined` for a binary file. */
export function readLines({ file, offset, limit, maxBytes, needsTotal }: LineRange): Lines | undefined {
  const pieces: Buffer[] = [];
  let wanted = 0;
  let line = 0;
  let lastByte: number | undefined;
  let hasMore = false;
  for (const { chunk } of chunksOf(file)) {
    if (lastByte === undefined && chunk.includes(0)) return undefined;
    lastByte = chunk.at(-1);
    let at = 0;
    const skipTo = (target: number): number => {
      while (line < target && at < chunk.length) {
        const newline = chunk.indexOf(NEWLINE, at);
        at = newline < 0 ? chunk.length : newline + 1;
        if (newline >= 0) line++;
      }
      return at;
    };
    const piece = chunk.subarray(skipTo(offset), skipTo(offset + limit));
    if (wanted < maxBytes && piece.length > 0) pieces.push(Buffer.from(piece.subarray(0, maxBytes - wanted)));
    wanted += piece.length;
    hasMore ||= at < chunk.length || wanted > maxBytes;
    if (hasMore && !needsTotal) break;
    skipTo(Infinity);
  }
  const total = lastByte === undefined || lastByte === NEWLINE ? line : line + 1;
  const bytes = Buffer.concat(pieces);
  const isCut = wanted > maxBytes;
  const whole = isCut
    ? bytes.subarray(
        0,
        bytes.findLastIndex((byte) => byte >> 6 !== 0b10),
      )
    : bytes;
  return { text: decode(whole), isCut, isUtf8: isUtf8(whole), hasMore, total };
}

export interface Match {
  line: number;
  text: string;
}

/** The lines of a text file that hold `needle`, found in its bytes: only those are ever decoded. */
export function* matchesIn(file: string, needle: Buffer): Generator<Match> {
  let line = 1;
  let isFirst = true;
  for (const { chunk, isLast } of chunksOf(file)) {
    if (isFirst && chunk.includes(0)) return;
    isFirst = false;
    let counted = 0;
    for (let at = chunk.indexOf(needle); at >= 0;) {
      const start = chunk.lastIndexOf(NEWLINE, at) + 1;
      const newline = chunk.indexOf(NEWLINE, at);
      const end = newline < 0 ? chunk.length : newline;
      line += countNewlines(chunk.subarray(counted, start));
      counted = start;
      const from = end - start > EXCERPT_BYTES ? Math.max(start, at - EXCERPT_BYTES / 2) : start;
      const to = Math.min(end, from + EXCERPT_BYTES);
      const text = decode(chunk.subarray(from, to)).replace(/\r$/, '');
      yield { line, text: `${from > start ? '…' : ''}${text}${to < end ? '…' : ''}` };
      at = chunk.indexOf(needle, end + 1);
    }
    if (!isLast) line += countNewlines(chunk.subarray(counted));
  }
}

export function* linesMatching(file: string, test: (line: string) => boolean): Generator<Match> {
  let line = 0;
  for (const { chunk } of chunksOf(file)) {
    if (chunk.includes(0) || !isUtf8(chunk)) return;
    for (const text of decode(chunk)
      .replace(/\r?\n$/, '')
      .split(/\r?\n/)) {
      line++;
      if (test(text)) yield { line, text };
    }
  }
}
