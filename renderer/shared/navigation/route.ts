import { create } from 'zustand';

/** `#/sessions/abc?step=4` is `{ view: 'sessions', id: 'abc', path: ['abc'], params: { step: '4' } }`. */
export interface Route {
  view: string;
  /** The first segment after the view: a slug, a session id, a section. */
  id?: string;
  /** Every segment after the view, decoded. */
  path: string[];
  params: Record<string, string | undefined>;
}

type Params = Record<string, string | number | undefined>;

function parse(hash: string): Route {
  const [path = '', query] = hash.replace(/^#?\/?/, '').split(/\?(.*)/s);
  const [view = '', ...rest] = path.split('/').filter(Boolean).map(decode);
  return { view, id: rest[0], path: rest, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Unlike `decodeURIComponent`, this never throws on an address that was typed by hand. */
function decode(segment: string): string {
  return new URLSearchParams(`=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? '';
}

/** The current route. Select a part to redraw less: `useRoute((route) => route.id)`. */
export const useRoute = create<Route>(() => parse(location.hash));

const readLocation = (): void => useRoute.setState(parse(location.hash), true);
addEventListener('hashchange', readLocation);

/** The `href` of a route: `hrefOf(['sessions', id], { workspace })`. Segments in an array are escaped. */
export function hrefOf(to: string | readonly string[], params: Params = {}): string {
  const target = typeof to === 'string' ? to.replace(/^#?\/?/, '') : to.map(encodeURIComponent).join('/');
  const [path, given] = target.split(/\?(.*)/s);
  const query = new URLSearchParams(given);
  for (const [name, value] of Object.entries(params)) if (value !== undefined) query.set(name, String(value));
  return `#/${path}${query.size > 0 ? `?${query}` : ''}`;
}

/** Goes to `'/inbox'` or `['workflows', slug]`. A `workspace` parameter also switches this window to that workspace. */
export function navigate(to: string | readonly string[], options: { params?: Params; replace?: boolean } = {}): void {
  const href = hrefOf(to, options.params);
  history[options.replace || href === location.hash ? 'replaceState' : 'pushState'](null, '', href);
  readLocation();
}

/** Changes parameters of the current route without a history entry. `undefined` removes one. */
export function setParams(params: Params): void {
  const route = useRoute.getState();
  navigate([route.view, ...route.path], { params: { ...route.params, ...params }, replace: true });
}
