/** Text as a `text` column takes it. No id has a control character, so one with NUL is still found nowhere. */
export function plain(text: string): string {
  return text.replaceAll('\0', '\u0001').toWellFormed();
}

export function bytesOf(hash: string): Buffer {
  return Buffer.from(hash, 'hex');
}

/** Gathers the values of a statement whose conditions depend on what is asked. Its text never holds one. */
export class Values {
  readonly list: unknown[] = [];

  /** Gives the value's name in the statement. */
  readonly add = (value: unknown): string => `$${this.list.push(typeof value === 'string' ? plain(value) : value)}`;
}
