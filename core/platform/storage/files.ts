import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { type BigIntStats, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, orNothing, SignalboxError } from '#core/domain/basics/errors.ts';

/** These are parsed as soon as a folder is opened, trusted or not, so they get less room. */
const SETTINGS = /(^|[/\\])(signalbox\.toml|\.mcp\.json|\.env)$/;
const utf8 = new TextDecoder();

/** A file's text, or why it has none that can be used. Neither is present when there is no file. */
export type Reading = { text?: string; problem?: undefined } | { text?: undefined; problem: string };

/** Bytes as UTF-8 text, without a byte order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** Reads a file that people write. It never throws, and never waits on a pipe. */
export function readText(path: string): Reading {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return {};
    if (!stats.isFile())
      return { problem: `This is a ${stats.isDirectory() ? 'folder' : 'pipe or device'}, not a file.` };
    const maxMib = SETTINGS.test(path) ? 1 : 32;
    if (stats.size > maxMib * 2 ** 20) return { problem: `The file is larger than ${maxMib} MiB.` };
    const bytes = readFileSync(path);
    if (!isUtf8(bytes) || bytes.includes(0)) return { problem: 'The file is not UTF-8 text. Save it as UTF-8.' };
    const text = decode(bytes);
    // Parsers take such a file for one line, and for none if it opens with a comment.
    if (/\r[^\r\n]/.test(text) && !text.trimEnd().includes('\n'))
      return { problem: 'Lines end with CR alone. Save the file with LF or CRLF line ends.' };
    return { text };
  } catch (error) {
    return { problem: `The file cannot be read (${messageOf(error)}).` };
  }
}

/** The text of a file, or `undefined` when there is nothing at `path`. Throws `unreadable-file`. */
export function readTextIfPresent(path: string): string | undefined {
  const { text, problem } = readText(path);
  if (problem) throw unreadableFile(path, problem);
  return text;
}

export function unreadableFile(path: string, problem: string): SignalboxError {
  return new SignalboxError('unreadable-file', `${path}: ${problem}`);
}

/** The names in a folder. Anything else has none. */
export function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
}

export function sha256(content: string | Uint8Array): string {
  return hash('sha256', content, 'hex');
}

/** Differs once the file has been written, replaced, made or removed. */
export function stampOf(stats: Stats | undefined): string | undefined {
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** Stays with a file or folder through renames, and is no copy's. The device's number is left out, as it changes between boots. */
export function identityOf(path: string): string | undefined {
  return orNothing(() => {
    const stats = statSync(path, { bigint: true });
    // A disk gives the number of a deleted file to the next one.
    return `${stats.ino}-${recordsBirths(resolve(path), stats) ? stats.birthtimeNs : 0}`;
  });
}

/** A disk that does not gives the time of the last change instead. One that does shows it in a folder that has changed. */
function recordsBirths(path: string, { dev, birthtimeNs, mtimeNs, ctimeNs }: BigIntStats): boolean {
  if (birthtimeNs !== mtimeNs && birthtimeNs !== ctimeNs) return true;
  const parent = dirname(path);
  const above = statSync(parent, { bigint: true });
  return parent !== path && above.dev === dev && recordsBirths(parent, above);
}
