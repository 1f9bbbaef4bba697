import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { decodeText, encodingOf, notText } from '#core/domain/basics/text.ts';

const LF = 10;
const CR = 13;
const CHUNK_BYTES = 2 ** 20;
/** The most that is held at once: one line, or a file that is not UTF-8. */
const MAX_HELD_BYTES = 2 ** 26;
/** How much of a long matching line a search shows. */
const EXCERPT_BYTES = 2000;

/** A file, or with `text` what was read out of a document. */
export interface Source {
  real: string;
  text?: string;
  /** What the file is, unless a byte order mark says otherwise. */
  encoding?: string;
}

let scratch: Buffer | undefined;

/** The source as UTF-8 without a byte order mark, in pieces that end with a line, each valid until the next. */
function* chunksOf({ real, text, encoding: given }: Source): Generator<{ chunk: Buffer; isLast: boolean }, void, void> {
  if (text !== undefined) return yield { chunk: Buffer.from(text), isLast: true };
  const descriptor = openSync(real, 'r');
  try {
    let buffer = (scratch ??= Buffer.allocUnsafe(CHUNK_BYTES));
    let filled = readSync(descriptor, buffer, 0, buffer.length, null);
    const encoding = encodingOf(buffer.subarray(0, filled), given);
    if (encoding !== 'utf-8') {
      if (fstatSync(descriptor).size > MAX_HELD_BYTES)
        throw new SignalboxError('not-text', `is over 64 MB of ${encoding}. Save it as UTF-8.`);
      return yield { chunk: Buffer.from(decodeText(readFileSync(real), encoding)), isLast: true };
    }
    if (filled >= 3 && buffer.readUIntBE(0, 3) === 0xefbbbf) filled = buffer.copy(buffer, 0, 3, filled);
    for (let read = 1; read > 0; filled += read = readSync(descriptor, buffer, filled, buffer.length - filled, null)) {
      if (filled < buffer.length) continue;
      // A CR at the very end may be half of a CRLF.
      const end = buffer.lastIndexOf(LF) + 1 || buffer.lastIndexOf(CR, -2) + 1;
      if (end === 0 && buffer.length < MAX_HELD_BYTES) {
        buffer = Buffer.concat([buffer], buffer.length * 2);
        continue;
      }
      const cut = end || letterStart(buffer, filled - 1);
      yield { chunk: buffer.subarray(0, cut), isLast: false };
      filled = buffer.copy(buffer, 0, cut);
    }
    if (filled > 0) yield { chunk: buffer.subarray(0, filled), isLast: true };
  } finally {
    closeSync(descriptor);
  }
}

/** The same bytes at the same places, with an LF wherever a CR alone ends a line. */
function withLineFeeds(chunk: Buffer): Buffer {
  let copy: Buffer | undefined;
  for (let at = chunk.indexOf(CR); at >= 0; at = chunk.indexOf(CR, at + 1)) {
    if (chunk[at + 1] !== LF) (copy ??= Buffer.from(chunk))[at] = LF;
  }
  return copy ?? chunk;
}

/** `at`, or the start of the letter that it falls in. */
function letterStart(bytes: Buffer, at: number): number {
  let start = at;
  while (start > 0 && at - start < 3 && (bytes[start] ?? 0) >> 6 === 0b10) start--;
  return start;
}

function countLineFeeds(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}

export interface LineRange extends Source {
  offset: number;
  /** How many bytes of the first line to skip. */
  column?: number;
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
  /** Whether the file goes on after the range. */
  hasMore: boolean;
  total: number;
}

/**
 * Reads a range of lines in memory that does not grow with the file. Gives `undefined` for a binary file, and throws
 * `not-text` rather than replace a letter.
 */
export function readLines({
  offset,
  column = 0,
  limit,
  maxBytes,
  needsTotal,
  ...source
}: LineRange): Lines | undefined {
  const pieces: Buffer[] = [];
  let toSkip = column;
  let wanted = 0;
  let line = 0;
  let lastByte: number | undefined;
  let hasMore = false;
  for (const { chunk } of chunksOf(source)) {
    if (lastByte === undefined && chunk.includes(0)) return undefined;
    const fed = withLineFeeds(chunk);
    lastByte = fed.at(-1);
    let at = 0;
    const skipTo = (target: number): number => {
      while (line < target && at < fed.length) {
        const feed = fed.indexOf(LF, at);
        at = feed < 0 ? fed.length : feed + 1;
        if (feed >= 0) line++;
      }
      return at;
    };
    let start = skipTo(offset);
    if (toSkip > 0 && line === offset) {
      const lineEnd = fed.indexOf(LF, start);
      const skipped = Math.min(toSkip, (lineEnd < 0 ? fed.length : lineEnd) - start);
      toSkip = lineEnd < 0 ? toSkip - skipped : 0;
      start = letterStart(chunk, start + skipped);
    }
    const piece = chunk.subarray(start, skipTo(offset + limit));
    const room = maxBytes - wanted;
    if (room > 0 && piece.length > 0) pieces.push(Buffer.from(piece.subarray(0, letterStart(piece, room))));
    wanted += piece.length;
    hasMore ||= at < chunk.length || wanted > maxBytes;
    if (hasMore && !needsTotal) break;
    skipTo(Infinity);
  }
  const total = lastByte === undefined || lastByte === LF ? line : line + 1;
  const text = decodeText(Buffer.concat(pieces), 'utf-8', { keepsMark: true });
  return { text, isCut: wanted > maxBytes, hasMore, total };
}

export interface Match {
  line: number;
  /** For a part of a long line, how many bytes come before it. */
  column?: number;
  text: string;
}

/**
 * The lines of a text file that hold `needle`, found in its bytes: only those are ever decoded. A long line gives an
 * excerpt for each match. Throws `not-text` where bytes that are not UTF-8 could hide a match or would be shown.
 */
export function* matchesIn(source: Source, needle: Buffer): Generator<Match> {
  const isAscii = needle.every((byte) => byte < 128);
  let line = 1;
  let isFirst = true;
  let isSound = true;
  for (const { chunk: raw, isLast } of chunksOf(source)) {
    if (isFirst && raw.includes(0)) return;
    isFirst = false;
    isSound &&= isAscii || isUtf8(raw);
    let at = raw.indexOf(needle);
    if (at < 0 && isLast) break;
    const chunk = withLineFeeds(raw);
    let counted = 0;
    while (at >= 0) {
      const start = chunk.lastIndexOf(LF, at) + 1;
      const feed = chunk.indexOf(LF, at);
      const end = feed < 0 ? chunk.length : feed - Number(chunk[feed - 1] === CR);
      const isLong = end - start > EXCERPT_BYTES;
      line += countLineFeeds(chunk.subarray(counted, start));
      counted = start;
      for (
        let shown = start;
        at >= 0 && at < end;
        at = chunk.indexOf(needle, Math.max(at + 1, shown - needle.length + 1))
      ) {
        const from = isLong ? letterStart(chunk, Math.max(Math.min(shown, at), at - EXCERPT_BYTES / 2)) : start;
        shown = Math.min(end, letterStart(chunk, Math.max(from + EXCERPT_BYTES, at + needle.length)));
        const excerpt = chunk.subarray(from, shown);
        isSound &&= isUtf8(excerpt);
        const text = `${from > start ? '…' : ''}${excerpt.toString()}${shown < end ? '…' : ''}`;
        yield { line, text, ...(from > start && { column: from - start }) };
      }
    }
    if (!isLast) line += countLineFeeds(chunk.subarray(counted));
  }
  if (!isSound) throw notText();
}

export function* linesMatching(source: Source, test: (line: string) => boolean): Generator<Match> {
  let line = 0;
  for (const { chunk } of chunksOf(source)) {
    if (chunk.includes(0)) return;
    for (const text of splitLines(decodeText(chunk, 'utf-8'))) {
      line++;
      if (test(text)) yield { line, text };
    }
  }
}

export function splitLines(text: string): string[] {
  return text.replace(/\r?\n$|\r$/, '').split(/\r\n?|\n/);
}
