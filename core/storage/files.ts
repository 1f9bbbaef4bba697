import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';

const utf8 = new TextDecoder();

/** Bytes as UTF-8 text, without a byte order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** The text of a file, or `undefined` when there is no file at `path`. */
export function readTextIfPresent(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? decode(readFileSync(path)) : undefined;
}

export function sha256(content: string | Uint8Array): string {
  return hash('sha256', content, 'hex');
}
