import { fillSlots, type Glob, matchesGlob, matchesGlobLoosely, slotFor } from './globs.ts';
import { normalisePath } from './paths.ts';

/** A URL guard taken apart, so that a wildcard in one part never reaches into the next. */
interface UrlGuard {
  scheme: string;
  /** A name, `*.` and a name, or `*`. */
  host: string;
  /** Digits, `*`, or empty for the scheme's own. */
  port: string;
  path?: Glob;
  query?: Glob;
}

export const URL_GUARD_FORM = 'https://host/path, where the host is a name, *.name or *, and the path is a glob';

const PARTS = /^(https?|\*):\/\/([^/?#@\\]+)(\/[^?#]*)?(?:\?([^#]*))?$/i;
const AUTHORITY = /^(?:(\*\*?)|(\*\*?\.)?([^*:[\]{}]+|\[[\da-f:.]+\]))(?::(\d+|\*))?$/i;

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** The guard that matches a URL's origin and path, and nothing else. */
export function exactUrlGuard({ origin, pathname }: URL): string {
  return origin + pathname.replace(/[*[\]()!+@|$^]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
}

/** Whether a URL is at or below `base`. */
export function isBelow(base: string, url: URL): boolean {
  return `${url.origin}${url.pathname}/`.startsWith(`${withoutEndSlash(base)}/`);
}

/** `orders/7` and `/orders/7` are both below `base`, as the manuals of APIs write them. A whole URL stays as it is. */
export function resolveBelow(base: string, url: string): string {
  if (URL.canParse(url)) return url;
  return /^(\?|$)/.test(url) ? base + url : `${withoutEndSlash(base)}/${url.replace(/^\//, '')}`;
}

export function withoutEndSlash(url: string): string {
  return url.replace(/\/$/, '');
}

export function isUrlGuard(glob: Glob): boolean {
  return parseGuard(glob) !== undefined;
}

/** Whether a grant covers a URL. One that a server might read differently from us is never covered. */
export function urlGrantMatches(glob: Glob, text: string): boolean {
  const guard = parseGuard(glob);
  const url = URL.parse(text);
  if (!guard || !url || url.username || url.password || !/^https?:$/.test(url.protocol)) return false;
  const path = decode(url.pathname);
  if (/%2f/i.test(url.pathname) || /[\\\p{Cc}]|%(2[ef5]|5c)|\/\.\.?;/iu.test(path)) return false;
  return (
    sameSite(guard, url) &&
    (guard.port === '*' || portOf(url) === (guard.port || defaultPort(url))) &&
    (guard.path ? matchesGlob(guard.path, path) : path === '/') &&
    (!guard.query || matchesGlob(guard.query, decode(url.search.slice(1))))
  );
}

/** Whether a denial covers a URL in any of its spellings. With no port or path, it covers them all. */
export function urlDenialMatches(glob: Glob, text: string): boolean {
  const url = URL.parse(text);
  if (!url) return true;
  const path = `/${normalisePath(decode(url.pathname).replaceAll('\\', '/')) ?? ''}`;
  const guard = parseGuard(glob);
  if (!guard)
    return [text, url.href, `${url.protocol}//${hostOf(url)}${path}`].some((form) => matchesGlobLoosely(glob, form));
  const { path: pathGlob, query } = guard;
  const search = url.search.slice(1);
  return (
    sameSite(guard, url) &&
    ['', '*', portOf(url)].includes(guard.port) &&
    (!pathGlob || [path, `${path}/`, decode(url.pathname)].some((form) => matchesGlobLoosely(pathGlob, form))) &&
    (!query || [search, ...search.split('&')].some((form) => matchesGlobLoosely(query, decode(form))))
  );
}

function parseGuard(glob: Glob): UrlGuard | undefined {
  const { template, values } = withOrigin(glob);
  const [, scheme, authority = '', path, query] = PARTS.exec(template) ?? [];
  // A value may spell part of a name or a port. Anything else in it spoils the guard.
  const spelled = fillSlots({ template: authority, values }, (value) =>
    /^[^\s*/?#@\\%]+$/.test(value) ? value : '{}',
  );
  const [, anyHost, subdomains, name, port = ''] = AUTHORITY.exec(spelled) ?? [];
  const named = name === undefined ? null : URL.parse(`http://${name}`);
  if (!scheme || !(anyHost || named)) return undefined;
  const part = (text?: string): Glob | undefined => {
    const all = values.map(decode);
    // An escaped character is literal, even one that globs give a meaning.
    return text === undefined
      ? undefined
      : { template: text.replace(/(%[\da-f]{2})+/gi, (run) => slotFor(decode(run), all)), values: all };
  };
  const host = named ? `${subdomains ? '*.' : ''}${hostOf(named)}` : '*';
  return { scheme: scheme.toLowerCase(), host, port, path: part(path), query: part(query) };
}

/** Opens up a leading reference that holds a whole URL, as in `${{base}}/orders/*`. Its path stays literal. */
function withOrigin(glob: Glob): Glob {
  const [lead = '', rest] = [glob.template[0], glob.template.slice(1)];
  const url = URL.parse(fillSlots({ ...glob, template: lead }));
  if (!url || !(rest === '' || rest.startsWith('/'))) return glob;
  const values = [...glob.values];
  const path = rest === '' ? url.pathname.slice(1) : url.pathname.slice(1).replace(/\/$/, '');
  const tail = `${path && `/${slotFor(path, values)}`}${rest}${url.search && `?${slotFor(url.search.slice(1), values)}`}`;
  return { template: `${url.protocol}//${slotFor(url.host, values)}${tail}`, values };
}

function sameSite({ scheme, host }: UrlGuard, url: URL): boolean {
  if (scheme !== '*' && `${scheme}:` !== url.protocol) return false;
  return host.startsWith('*') ? hostOf(url).endsWith(host.slice(1)) : hostOf(url) === host;
}

function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '');
}

function defaultPort(url: URL): string {
  return url.protocol === 'https:' ? '443' : '80';
}

function portOf(url: URL): string {
  return url.port || defaultPort(url);
}

/** Percent-decodes, and unlike `decodeURIComponent` takes a stray `%` or a bad byte as it comes. */
function decode(text: string): string {
  return new URLSearchParams(`v=${text.replace(/[&+]/g, encodeURIComponent)}`).get('v')!;
}
