import type { Guard } from '../kernel/guards.ts';
import { matchesGlobLoosely } from '../resources/globs.ts';
import { fold, foldPath, normalisePath } from '../resources/paths.ts';
import { splitReferences } from '../workflow/references.ts';

// What is certain about all the texts that a glob matches. Each answer is "yes, surely" or "cannot tell".

type Kind = Guard['kind'];

const WILD = /[\\*?[\]{}]/;
/** Syntax that can undo or repeat what stands before it. */
const TANGLED = /[()|+"\uE000-\uE0FF]|^!|^\.\//;
const URL_PARTS = /^(?:https?|\*):\/\/(\*\*?\.)?([a-z\d.-]*[a-z][a-z\d.-]*)(?::[\d*]+)?(\/[^?#]*)?(?:\?.*)?$/i;

/** A glob as it is matched, with each reference widened to anything. */
function widened(glob: string, kind: Kind): string {
  const text = splitReferences(glob)
    .map((part) => (typeof part === 'string' ? part : '**'))
    .join('');
  if (kind !== 'path') return text;
  // `..` would take a reference, or a choice, away.
  return /\.\.(\/|$)/.test(text) ? '**' : normalisePath(text)!;
}

function isLiteral(text: string): boolean {
  return !WILD.test(text) && !TANGLED.test(text);
}

function spelled(text: string, kind: Kind): string {
  return (kind === 'path' ? foldPath(text) : fold(text)).normalize('NFD');
}

/** What each match starts with, once a `/` is added to it: `a/**` also matches `a`. */
function headOf(text: string): string {
  if (TANGLED.test(text)) return '';
  return isLiteral(text) ? `${text}/` : text.slice(0, text.search(WILD));
}

function tailOf(text: string): string {
  return TANGLED.test(text) ? '' : text.split(WILD).at(-1)!.replace(/^\/+/, '');
}

/** The folder that holds every match of a path glob, or the one path that it names. */
export function rootOf(glob: string): { path: string; isExact: boolean } {
  const text = widened(glob, 'path');
  return { path: headOf(text).replace(/\/?[^/]*$/, ''), isExact: isLiteral(text) };
}

/** Whether no value that a grant's glob admits can match `covered`, which matches as a denial does. */
export function areApart(granted: string, covered: string, kind: Kind): boolean {
  const [one, other] = [widened(granted, kind), widened(covered, kind)];
  if (kind === 'url') return urlsAreApart(one, other);
  if (isLiteral(one)) {
    const forms = kind === 'path' ? [one, foldPath(one)] : [one];
    if (!/[\\\uE000-\uE0FF]/.test(other) && !covered.includes('${{'))
      return !forms.some((form) => matchesGlobLoosely({ template: other, values: [] }, form));
  }
  const differ = (part: (text: string) => string, fits: 'startsWith' | 'endsWith'): boolean => {
    const [a, b] = [spelled(part(one), kind), spelled(part(other), kind)];
    return !a[fits](b) && !b[fits](a);
  };
  // Some disks drop the end of a name, so the ends of paths tell nothing.
  const hasEnds = kind === 'text' && !one.endsWith('/') && !other.endsWith('/');
  return differ(headOf, 'startsWith') || (hasEnds && differ(tailOf, 'endsWith'));
}

function urlsAreApart(granted: string, covered: string): boolean {
  const [one, other] = [granted, covered].map((glob) => {
    const [, below, name, path = ''] = URL_PARTS.exec(glob) ?? [];
    const host = name && URL.parse(`http://${name}`)?.hostname.replace(/\.$/, '');
    return host ? { below, host, path: /%|\/\/|\/\./.test(path) ? '' : path } : undefined;
  });
  if (!one || !other) return false;
  const holds = (a: typeof one, b: typeof one): boolean => Boolean(a.below) && b.host.endsWith(`.${a.host}`);
  if (one.host !== other.host && !holds(one, other) && !holds(other, one)) return true;
  const [a, b] = [one, other].map(({ path }) => spelled(headOf(path.replace(/\/$/, '')), 'text')) as [string, string];
  return !a.startsWith(b) && !b.startsWith(a);
}

/** Whether a denial's glob matches all that `glob` does, whatever the variables are. */
export function isInside(glob: string, denied: string, kind: Kind): boolean {
  if (denied.includes('${{') || denied.includes('..')) return false;
  if (kind === 'url') return glob === denied;
  const [inner, outer] = [widened(glob, kind), widened(denied, kind)];
  if (glob === denied || (kind === 'path' && denied === '**' && inner !== '')) return true;
  if (TANGLED.test(outer) || /[\\[?]/.test(outer) || /[^ -~]/.test(inner + outer)) return false;
  if (isLiteral(inner)) return matchesGlobLoosely({ template: outer, values: [] }, inner);
  const folder = outer.slice(0, -2);
  return kind === 'path' && outer.endsWith('/**') && isLiteral(folder) && fold(headOf(inner)).startsWith(fold(folder));
}

/** A text that the glob is likely to match, with `filler` for each wildcard and reference. The kernel has the last word. */
export function exampleOf(glob: string, filler: string = 'x'): string {
  return splitReferences(glob)
    .map((part) => (typeof part === 'string' ? part : 'x'))
    .join('')
    .replace(/^\*:\/\//, 'https://')
    .replace(/:\*/, '')
    .replace(/\\(.)|\{([^,{}]*)[^{}]*\}|\[([^\]])[^\]]*\]|(\?(?!\w+=))|\*+/g, (_, ...[escaped, choice, first, one]) =>
      String(escaped ?? choice ?? first ?? (one ? 'x' : filler)),
    );
}
