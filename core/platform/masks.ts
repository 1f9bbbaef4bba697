import { scryptSync } from 'node:crypto';
import { orNothing } from '#core/domain/basics/errors.ts';
import { sharedStart } from '#core/domain/basics/lists.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { pace } from './pace.ts';
import type { Secret } from './secrets.ts';

const MASK = '[redacted]';
const MIN_SECRET_LENGTH = 8;
/** What people type for a server that wants no key: one ordinary word, or a well-known stand-in. */
const PLACEHOLDER = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|lm-studio|not[-_ ](needed|required|used))$/;
const SHORT_CHARS = 1000;
/** From here on, a list of frozen objects is taken for one that grows. */
const LONG_LIST = 100;
const SEARCHED_AT_ONCE = 2 ** 20;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** A reference is `[redacted:NAME:tag]`. In sealed text, a colon more marks these characters as mere text. */
const OPENING = '[redacted:';
const REFERENCE = /\[redacted:(\w+):[\da-f]{8}\]/g;
const SEALED = /\[redacted:(?::|(\w+):[\da-f]{8}\])/g;

export function isSealed(text: string): boolean {
  return text.includes(OPENING);
}

/** The name in the first reference that a text holds. */
export function firstReferenceIn(text: string): string | undefined {
  return text.includes(OPENING) ? text.matchAll(REFERENCE).next().value?.[1] : undefined;
}

/**
 * Hides a set of secrets in texts, in three ways: for good (`redact`), from a model (`refer`), and in storage (`seal`).
 * In JSON only the inside of strings changes, so it stays valid.
 */
export class Masks {
  /** Each way in which a secret can be written, and the names that hold it. */
  readonly #spellings = new Map<string, Set<string>>();
  readonly #quoted = new Set<string>();
  readonly #anything: RegExp;
  readonly #isPublic: (value: string) => boolean;

  /** `isPublic` is asked each time that a secret is found. One that it accepts is left as it is. */
  constructor(secrets: Iterable<Secret>, isPublic: (value: string) => boolean = () => false) {
    this.#isPublic = isPublic;
    for (const { name, value } of secrets) {
      // A numbered listing parts the lines of a private key.
      const lines = value.split(/\r?\n|\\+n/).filter((line) => /^[\w+/=]{32,}$/.test(line));
      const plain = [value, ...lines]
        .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(secret))
        // A file of any kind is searched as Latin-1.
        .flatMap((secret) => [
          secret,
          Buffer.from(secret).toString('latin1'),
          encodeURIComponent(secret.toWellFormed()),
        ]);
      const quoted = plain.flatMap((secret) => [escaped(secret), escaped(escaped(secret))]);
      for (const spelling of quoted) this.#quoted.add(spelling);
      for (const spelling of [...plain, ...quoted])
        this.#spellings.set(
          spelling,
          (this.#spellings.get(spelling) ?? new Set()).add(name.replaceAll(/\W/g, '_') || '_'),
        );
    }
    this.#anything = new RegExp(anyOf([...this.#spellings.keys(), OPENING]));
  }

  /** For a log or an export: nothing of a secret is left, not even a reference. */
  readonly redact = (text: string): string =>
    this.#replace(text.includes(OPENING) ? text.replace(REFERENCE, MASK) : text, () => MASK);

  /** Puts a reference in the place of each secret. */
  readonly refer = (text: string): string => this.#replace(text, (spelling) => this.#referenceTo(spelling));

  /** Puts the secret back in the place of each reference that is known here, if `mayResolve` allows that secret. */
  resolve(text: string, mayResolve: (spelling: string) => boolean): string {
    return text.replace(REFERENCE, (reference, name: string) => {
      const spelling = this.#spellingOf(reference, name);
      return spelling !== undefined && mayResolve(spelling) ? spelling : reference;
    });
  }

  /** As `refer`, but `unseal` gives back exactly this text: a reference that someone wrote in it stays a reference. */
  readonly seal = (text: string): string =>
    this.#replace(text, (found) => (found === OPENING ? `${OPENING}:` : this.#referenceTo(found)), [OPENING]);

  /** A reference to a secret that is no longer configured stays as it is. */
  readonly unseal = (text: string): string =>
    isSealed(text)
      ? text.replace(SEALED, (found, name?: string) => (name ? (this.#spellingOf(found, name) ?? found) : OPENING))
      : text;

  /**
   * Redacts a text that arrives in pieces. An ending that may be the start of a secret waits for the next piece, or for
   * one that `isLast`.
   */
  inPieces(): (piece: string, isLast?: boolean) => string {
    const all = [...this.#spellings.keys()];
    if (all.length === 0) return (piece) => piece;
    const pattern = new RegExp(anyOf(all), 'g');
    const longest = Math.max(...all.map(({ length }) => length));
    let held = '';
    return (piece, isLast) => {
      const text = held + piece;
      const isUnfinished = (rest: string): boolean => all.some((secret) => secret !== rest && secret.startsWith(rest));
      const found = [...text.matchAll(pattern)];
      const isInsideOne = (at: number): boolean =>
        found.some(({ 0: { length }, index }) => index < at && at < index + length);
      let end = isLast ? text.length : Math.max(0, text.length - longest);
      while (end < text.length && (!isUnfinished(text.slice(end)) || isInsideOne(end))) end++;
      held = text.slice(end);
      return text.slice(0, end).replace(pattern, MASK);
    };
  }

  /** Whether `seal` might change these bytes. Other work goes on while a large content is searched. */
  async mayBeIn(content: Uint8Array): Promise<boolean> {
    const sought = [...this.#spellings.keys(), OPENING].map((spelling) => Buffer.from(spelling, 'latin1'));
    const overlap = Math.max(...sought.map(({ length }) => length));
    for (let start = 0; start < content.length; start += SEARCHED_AT_ONCE) {
      if (start > 0) await pace();
      const part = bufferOf(content).subarray(start, start + SEARCHED_AT_ONCE + overlap);
      if (sought.some((spelling) => part.includes(spelling))) return true;
    }
    return false;
  }

  #replace(text: string, replacement: (found: string) => string, alsoFind: string[] = []): string {
    if (text.length < MIN_SECRET_LENGTH) return text;
    // One pattern is the quicker way to pass over a short text, and a search for each spelling a long one.
    if (text.length < SHORT_CHARS && !this.#anything.test(text)) return text;
    const sought = [...this.#spellings.keys(), ...alsoFind];
    const present = sought.filter((spelling) => text.includes(spelling) && !this.#isPublic(spelling));
    if (present.length === 0) return text;
    // A secret that is JSON itself, such as a service account, lies inside no one string.
    if (!isJson(text) || present.some(isJson)) return text.replace(new RegExp(anyOf(present), 'g'), replacement);
    const quoted = present.filter((spelling) => this.#quoted.has(spelling) || alsoFind.includes(spelling));
    // Escapes are matched too, so that no secret is found starting in the middle of one.
    const secretOrEscape = new RegExp(String.raw`(${anyOf(quoted)})|\\u.{4}|\\.`, 'g');
    return text.replace(JSON_STRING, (literal) =>
      literal.replace(secretOrEscape, (match, secret?: string) => (secret ? replacement(secret) : match)),
    );
  }

  #referenceTo(spelling: string): string {
    const [name = ''] = this.#spellings.get(spelling) ?? [];
    return referenceTo(spelling, name);
  }

  #spellingOf(reference: string, name: string): string | undefined {
    for (const [spelling, names] of this.#spellings)
      if (names.has(name) && referenceTo(spelling, name) === reference) return spelling;
    return undefined;
  }
}

const references = new Map<string, string>();

/** The tag tells a secret from the one that replaced it. It is short and slow to make, so that it helps no guessing. */
function referenceTo(spelling: string, name: string): string {
  const make = (): string => `${OPENING}${name}:${scryptSync(spelling, name, 4, { N: 4096 }).toString('hex')}]`;
  return getOrMake(references, `${name}:${spelling}`, make);
}

/** A function that redacts these values. */
export function redactor(values: Iterable<string>): (text: string) => string {
  return new Masks(Array.from(values, (value) => ({ name: '', value }))).redact;
}

/** Applies a mask to content of any kind. Gives the same array when nothing changes. */
export function maskedBytes(content: string | Uint8Array, mask: (text: string) => string): Uint8Array {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  // Latin-1 maps each byte to one character and back, so a file of any kind keeps all its other bytes.
  const text = bufferOf(bytes).toString('latin1');
  const masked = mask(text);
  return masked === text ? bytes : Buffer.from(masked, 'latin1');
}

/** Applies a mask to each string and key of plain data. What does not change keeps its identity. */
export function maskedValue<T>(value: T, mask: (text: string) => string): T {
  if (typeof value === 'string') return mask(value) as T;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value) && value.length > LONG_LIST && isFrozenObject(value[0])) return maskedList(value, mask) as T;
  let entries: [string, unknown][] | undefined;
  Object.keys(value).forEach((key, index) => {
    const member = (value as Record<string, unknown>)[key];
    const maskedKey = mask(key);
    const masked = maskedValue(member, mask);
    if (maskedKey !== key || !Object.is(masked, member))
      (entries ??= Object.entries(value))[index] = [maskedKey, masked];
  });
  if (!entries) return value;
  return (Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)) as T;
}

function isFrozenObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.isFrozen(value);
}

/** By mask, and by a list's first item: the list as it last was, and what that gave. */
const lastLists = new WeakMap<object, WeakMap<object, { items: readonly object[]; masked: readonly object[] }>>();

/**
 * `maskedValue` for a list that grows and whose items never change, such as a transcript. The items that it began with
 * last time are not searched again, and keep the identity that they got. What it gives does not grow with the list.
 */
export function maskedList<T extends object>(list: readonly T[], mask: (text: string) => string): readonly T[] {
  if (!list[0]) return [];
  const lists = lastLists.get(mask) ?? new WeakMap();
  const none: T[] = [];
  const last = (lists.get(list[0]) ?? { items: none, masked: none }) as Record<'items' | 'masked', readonly T[]>;
  const same = sharedStart(list, last.items);
  if (same === list.length && same === last.items.length) return last.masked;
  const items = list.slice();
  const added = items.slice(same).map((item) => maskedValue(item, mask));
  const isClean = last.masked === last.items && added.every((item, index) => item === items[same + index]);
  const masked = isClean ? items : last.masked.slice(0, same).concat(added);
  lastLists.set(mask, lists.set(list[0], { items, masked }));
  return masked;
}

function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Longest first, so that a secret which contains another leaves no remainder. */
function anyOf(texts: string[]): string {
  const sorted = texts.toSorted((a, b) => b.length - a.length);
  return sorted.map((text) => RegExp.escape(text)).join('|') || '(?!)';
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function isJson(text: string): boolean {
  return orNothing(() => typeof JSON.parse(text) !== 'number') ?? false;
}
