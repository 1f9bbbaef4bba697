import picomatch from 'picomatch';
import { orNothing } from '../basics/errors.ts';
import { getOrMake } from '../basics/maps.ts';
import { type Resolved, resolveReference, splitReferences, unresolved } from '../workflow/references.ts';
import type { Variables } from '../workflow/variables.ts';
import { linearMatcher } from './linear-match.ts';
import { fold, normalisePath } from './paths.ts';

/**
 * A glob whose references are resolved. Each value stands in `template` as one private-use character and joins the
 * pattern only after it is compiled, so that no value is ever read as glob syntax.
 */
export interface Glob {
  template: string;
  values: readonly string[];
}

const FIRST_SLOT = 0xe000;
const SLOTS = /[\uE000-\uE0FF]/g;
/** Characters that mean themselves. Picomatch's own reading of a backslash depends on the rest of the glob. */
const LITERALS = /\\[^]?|[\uE000-\uE0FF]/g;
/** The syntax by which a glob can repeat its choices. */
const REPEATS = /[(+|]/;
const ASTRAL = /[\u{10000}-\u{10FFFF}]/gu;
const MAX_BACKTRACKING_STEPS = 100_000;
const MAX_COMPILED = 5000;

type Matcher = (text: string) => boolean;

const compiled = new Map<string, Matcher>();

/** The character that stands for `value` in a template, once it is added to `values`. */
export function slotFor(value: string, values: string[]): string {
  if (!values.includes(value)) values.push(value);
  return String.fromCharCode(FIRST_SLOT + values.indexOf(value));
}

/** In a path glob, a reference that fills whole segments is normalised as the call's own path will be. */
export function resolveGlob(pattern: string, variables: Variables, isPath: boolean): Resolved<Glob> {
  const parts = splitReferences(pattern);
  const values: string[] = [];
  let template = '';
  for (const [index, part] of parts.entries()) {
    if (typeof part === 'string') {
      template += part.replace(LITERALS, (literal) => slotFor(literal.at(-1)!, values));
      continue;
    }
    const resolved = resolveReference(part, variables);
    if (!resolved.ok) return resolved;
    const next = parts[index + 1] ?? '/';
    const whole = isPath && /(^|\/)$/.test(template) && typeof next === 'string' && next.startsWith('/');
    const value = whole ? normalisePath(resolved.value) : resolved.value;
    if (value === undefined || (whole && value === '')) return unresolved(part, 'its value names no file or folder');
    template += slotFor(value, values);
  }
  return { ok: true, value: { template: isPath ? (normalisePath(template) ?? template) : template, values } };
}

/** The template with each value put in, as `write` spells it. */
export function fillSlots({ template, values }: Glob, write: (value: string) => string = String): string {
  return template.replace(SLOTS, (slot) => write(values[slot.charCodeAt(0) - FIRST_SLOT] ?? slot));
}

/** Picomatch's syntax, with dotfiles matched like any other name. */
export function matchesGlob(glob: Glob, text: string): boolean {
  return compile(glob)(text) || text === fillSlots(glob);
}

/** Whether a glob could match something inside a folder. Where its choices span folders, it is taken to. */
export function couldMatchBelow({ template, values }: Glob, folder: string): boolean {
  const spans = /\*\*|^!|[{(][^})]*\//.exec(template)?.index;
  const parts = template.slice(0, spans).split('/').slice(0, -1);
  const fixed = parts.flatMap((part) => {
    const text = fillSlots({ template: part, values });
    // A value may be several names.
    return text.includes('/')
      ? text.split('/').map((name) => ({ template: '\uE000', values: [name] }))
      : { template: part, values };
  });
  return folder
    .split('/')
    .every((name, depth) => (fixed[depth] ? matchesGlob(fixed[depth], name) : spans !== undefined));
}

/** For a denial: also matches another letter case or Unicode form, and text in which wildcards would stop at `..`. */
export function matchesGlobLoosely(glob: Glob, text: string): boolean {
  if (matchesGlob(glob, text)) return true;
  const folded = { template: fold(glob.template), values: glob.values.map(fold) };
  const plain = fold(text);
  return matchesGlob(folded, plain) || matchesGlob(folded, plain.replace(/(?<=^|\/)\.(?=\.?(\/|$))/g, '\uF8FF'));
}

export interface FileGlobOptions {
  /** Parentheses, `+` and `|` mean themselves, as in a shell. */
  isPlain?: boolean;
  ignoresCase?: boolean;
  /** A leading `!` means all other names. Otherwise it is part of the name. */
  negates?: boolean;
}

/** Matches file names in any Unicode form. `[!a]` is `[^a]`. */
export function fileMatcher(pattern: string, { isPlain, ignoresCase, negates }: FileGlobOptions = {}): Matcher {
  const values: string[] = [];
  const astral: string[] = pattern.match(ASTRAL) ?? [];
  // One code unit for each character, so that `?` takes an emoji.
  const spell = (text: string): string =>
    (ignoresCase ? text.toLowerCase() : text)
      .normalize()
      .replace(ASTRAL, (char) => String.fromCharCode(0xe101 + astral.indexOf(char)));
  const template = spell(pattern)
    .replace(LITERALS, (literal) => slotFor(literal.at(-1)!, values))
    .replaceAll('[!', '[^')
    .replace(isPlain ? /[()!+|]/g : /^!(?!\()/, (sign) => (negates ? sign : slotFor(sign, values)));
  const matches = matcherOf({ template, values });
  return (path) => path === pattern || matches(spell(path));
}

/** The folders that everything a glob matches is in: `a/b/` for `a/b/*.md`, and nothing for `*.md`. */
export function fixedFoldersOf(pattern: string): string {
  return /^(?:[^/\\*?[\]{}()!+@|"]+\/)*/.exec(pattern)![0];
}

/** The glob that matches `text` and nothing else. */
export function exactGlob(text: string): string {
  return text.replace(/[\\*?[\]{}()!+@|$^"]/g, '\\$&');
}

function compile(glob: Glob): Matcher {
  const key = glob.values.length === 0 ? `=${glob.template}` : JSON.stringify(glob);
  if (compiled.size > MAX_COMPILED) compiled.clear();
  return getOrMake(compiled, key, () => matcherOf(glob));
}

/**
 * A regular expression is the quicker by far, but each star can cost it a factor of the text's length, and a model
 * chooses the text. So it gets only what it cannot take long over.
 */
function matcherOf(glob: Glob): Matcher {
  const pattern = toRegExp(glob);
  // An empty or malformed glob matches only its own text.
  if (!pattern) return () => false;
  const stars = glob.template.match(/\*+/g)?.length ?? 0;
  const choices = glob.template.match(/[[,]/g)?.length ?? 0;
  const longest = stars < 2 && choices === 0 ? Infinity : (MAX_BACKTRACKING_STEPS / 2 ** choices) ** (1 / (stars || 1));
  const quickUpTo = REPEATS.test(glob.template) ? 0 : longest;
  let linear: Matcher | undefined;
  return (text) => (text.length < quickUpTo ? pattern.test(text) : (linear ??= linearMatcher(pattern.source))(text));
}

function toRegExp({ template, values }: Glob): RegExp | undefined {
  return orNothing(() => {
    const { source } = picomatch.makeRe(template, { dot: true, windows: false });
    return new RegExp(fillSlots({ template: source, values }, escapeAll), 's');
  });
}

function escapeAll(value: string): string {
  return value.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
