import { SignalboxError } from './errors.ts';

/** What a byte order mark says that the bytes are, else `given`, else UTF-8. */
export function encodingOf([first, second, third]: Uint8Array, given = 'utf-8'): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  return first === 0xef && second === 0xbb && third === 0xbf ? 'utf-8' : given;
}

/** Never replaces a letter: bytes that do not fit the encoding throw `not-text`. */
export function decodeText(
  bytes: Uint8Array,
  encoding: string = encodingOf(bytes),
  { keepsMark = false } = {},
): string {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: keepsMark });
  try {
    return decoder.decode(bytes);
  } catch {
    throw notText(decoder.encoding);
  }
}

/** The message goes on from a file's name. */
export function notText(encoding = 'utf-8'): SignalboxError {
  return new SignalboxError(
    'not-text',
    encoding === 'utf-8'
      ? 'is not UTF-8 text, and its bytes do not say what it is. Pass encoding, such as "windows-1252" or "shift_jis".'
      : `is not valid ${encoding} text.`,
  );
}

/** Gives the line and column of an offset. It reads no further into the text than it has to, and no part twice. */
export function positionsIn(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0];
  return (offset) => {
    while (starts.at(-1)! <= offset) starts.push(text.indexOf('\n', starts.at(-1)) + 1 || Infinity);
    const index = starts.findLastIndex((start) => start <= offset);
    return { line: index + 1, column: offset - starts[index]! + 1 };
  };
}

/** The first `length` characters, with `…` if there were more. It splits no surrogate pair. */
export function abridged(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text;
}
