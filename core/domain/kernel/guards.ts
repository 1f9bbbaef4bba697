import { type Json, jsonAsText, type JsonObject } from '../basics/json.ts';
import { exactGlob, type Glob, matchesGlob, matchesGlobLoosely, resolveGlob } from '../resources/globs.ts';
import { foldPath, normalisePath } from '../resources/paths.ts';
import type { Connection, Resources } from '../resources/resources.ts';
import {
  canonicalArgument,
  connectionArgumentOf,
  connectionNamed,
  HTTP_TOOL,
  pathArgumentsOf,
} from '../resources/tool-names.ts';
import { exactUrlGuard, urlDenialMatches, urlGrantMatches, withoutEndSlash } from '../resources/urls.ts';
import type { Resolved } from '../workflow/references.ts';
import type { ToolEntry } from '../workflow/spec.ts';
import type { Variables } from '../workflow/variables.ts';
import { type PathUse, valuesOf } from './path-uses.ts';

/** One condition of an entry. With no `argument`, it is `paths` and covers every path argument. */
export interface Guard {
  argument?: string;
  kind: 'path' | 'url' | 'text';
  globs: readonly string[];
}

/** A call as guards see it. */
export interface GuardedCall {
  tool: string;
  args: JsonObject;
  uses: readonly PathUse[];
}

export function isBare({ args, paths }: ToolEntry): boolean {
  return args.length === 0 && !paths;
}

/** An entry as it binds `tool`: where the workspace names the connection argument, its `connection` guards that. */
export function boundEntry(catalog: Resources, entry: ToolEntry, tool: string = entry.tool): ToolEntry {
  const connection = tool === HTTP_TOOL && connectionNamed(catalog, entry.connection);
  if (connection) return confined(entry, connection);
  const name = connectionArgumentOf(catalog, tool);
  if (name === undefined || entry.connection === undefined) return entry;
  return { ...entry, args: [...entry.args, { name, globs: [exactGlob(entry.connection)] }] };
}

/** An entry of `http_request` covers its connection's addresses. A `url` guard that starts with `/` starts there. */
function confined(entry: ToolEntry, { name, url }: Connection): ToolEntry {
  const base = withoutEndSlash(exactUrlGuard(new URL(url)));
  const rebased = (glob: string): string => (glob.startsWith('/') ? base + glob : glob);
  const own = entry.args.map((guard) => (guard.name === 'url' ? { ...guard, globs: guard.globs.map(rebased) } : guard));
  return { ...entry, args: [{ name: 'connection', globs: [name] }, { name: 'url', globs: [`${base}/**`] }, ...own] };
}

/** An entry's conditions on calls of `tool`, which differs from the entry's own only under `*`. */
export function guardsOf(catalog: Resources, entry: ToolEntry, tool: string = entry.tool): Guard[] {
  const declared = pathArgumentsOf(catalog, tool);
  const guards = entry.args.map(({ name, globs }): Guard => {
    const argument = canonicalArgument(tool, name);
    if (Object.hasOwn(declared, argument)) return { argument, kind: 'path', globs };
    return { argument, kind: tool === HTTP_TOOL && argument === 'url' ? 'url' : 'text', globs };
  });
  return entry.paths ? [...guards, { kind: 'path', globs: entry.paths }] : guards;
}

/** Whether a bound entry can permit anything: a grant of `http_request` must say which URLs. */
export function isUsableGrant({ tool, args }: ToolEntry): boolean {
  return tool !== HTTP_TOOL || args.some(({ name }) => name === 'url');
}

/** Whether a grant covers a call: every value of every guarded argument matches. Fails where a reference decides it. */
export function grantMatches(
  catalog: Resources,
  entry: ToolEntry,
  call: GuardedCall,
  variables: Variables,
): Resolved<boolean> {
  // A grant of addresses is no grant of a credential.
  const wantsCredential = call.tool === HTTP_TOOL && call.args.connection != null;
  if (wantsCredential && !entry.args.some(({ name }) => name === 'connection')) return { ok: true, value: false };
  let failure: Resolved<boolean> | undefined;
  for (const guard of guardsOf(catalog, entry)) {
    const values = guardedValues(catalog, guard, call);
    const globs = guard.globs.map((glob) => resolveGlob(glob, variables, guard.kind === 'path'));
    const matches = guard.kind === 'url' ? urlGrantMatches : matchesGlob;
    const covered = (value: Json): boolean =>
      typeof value !== 'object' && globs.some((glob) => glob.ok && matches(glob.value, String(value)));
    if (values.length > 0 && values.every(covered)) continue;
    const open = globs.find((glob) => !glob.ok);
    if (!open) return { ok: true, value: false };
    failure ??= open;
  }
  return failure ?? { ok: true, value: true };
}

/** Whether a denial covers a call: some value of every guarded argument matches. An unresolved glob matches any. */
export function denialMatches(catalog: Resources, entry: ToolEntry, call: GuardedCall, variables: Variables): boolean {
  return guardsOf(catalog, entry, call.tool).every((guard) => {
    const values = guardedValues(catalog, guard, call).map(jsonAsText);
    return guard.globs.some((pattern) => {
      const glob = resolveGlob(pattern, variables, guard.kind === 'path');
      return values.some((value) => !glob.ok || DENIES[guard.kind](glob.value, value));
    });
  });
}

const DENIES: Record<Guard['kind'], (glob: Glob, value: string) => boolean> = {
  path: (glob, path) => matchesGlobLoosely(glob, path) || matchesGlobLoosely(glob, foldPath(path)),
  url: urlDenialMatches,
  text: matchesGlobLoosely,
};

function guardedValues(catalog: Resources, { argument, kind }: Guard, { tool, args, uses }: GuardedCall): Json[] {
  if (kind !== 'path') return valuesOf(args, argument!);
  if (Object.keys(pathArgumentsOf(catalog, tool)).length > 0) {
    return uses.filter((use) => argument === undefined || use.argument === argument).map(({ path }) => path);
  }
  // A tool that declares no path argument is guarded on `file_path`.
  return valuesOf(args, 'file_path').map((value) =>
    typeof value === 'string' ? (normalisePath(value) ?? value) : value,
  );
}

/** The entry, as YAML data, that grants this call: guarded on what `siblings` guard, with the call's own values. */
export function entryGranting(catalog: Resources, call: GuardedCall, siblings: readonly ToolEntry[]): Json | undefined {
  const { tool } = call;
  const connection = tool === HTTP_TOOL ? connectionNamed(catalog, call.args.connection)?.name : undefined;
  const sibling = siblings.find(
    (entry) => tool !== HTTP_TOOL || connectionNamed(catalog, entry.connection)?.name === connection,
  );
  const guards = (sibling ? guardsOf(catalog, sibling) : []).filter(
    ({ argument }) => !connection || argument !== 'connection',
  );
  if (tool === HTTP_TOOL && guards.length === 0) guards.push({ argument: 'url', kind: 'url', globs: [] });
  if (guards.length === 0) return tool;
  const args: ToolEntry['args'][number][] = [];
  let paths: string[] | undefined;
  for (const guard of guards) {
    const globs = guardedValues(catalog, guard, call).map((value) => {
      const text = jsonAsText(value);
      const url = guard.kind === 'url' && URL.parse(text);
      return url ? exactUrlGuard(url) : exactGlob(text);
    });
    if (guard.argument === undefined) paths = globs;
    else args.push({ name: guard.argument, globs });
  }
  const works = grantMatches(catalog, boundEntry(catalog, { tool, connection, args, paths, field: '' }), call, {});
  if (!works.ok || !works.value) return undefined;
  const written = Object.fromEntries(args.map(({ name, globs }) => [name, [...globs]]));
  return {
    tool,
    ...(connection && { connection }),
    ...(args.length > 0 && { args: written }),
    ...(paths && { paths }),
  };
}
