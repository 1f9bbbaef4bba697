import { isObject, type Json, type JsonObject } from '../basics/json.ts';
import { normalisePath, pathFormIssue } from '../resources/paths.ts';
import type { PathAccess } from '../resources/resources.ts';
import type { Resources } from '../resources/resources.ts';
import { canonicalArgument, DEFAULT_TOOLS, pathArgumentsOf, SEARCH_TOOL } from '../resources/tool-names.ts';
import { readPath } from '../workflow/variables.ts';
import { type Refusal, refuse } from './policy.ts';

const MAX_PATH_LENGTH = 4096;

/** One normalised path that a call names, and what it does there. */
export interface PathUse {
  argument: string;
  access: PathAccess;
  path: string;
}

export function changesFiles({ access }: PathUse): boolean {
  return access === 'write' || access === 'remove';
}

/** What a call gives for an argument: under that very key and, for a dotted name, nested. A list gives each element, and `name.*` each member. */
export function valuesOf(args: JsonObject, name: string): Json[] {
  if (name.endsWith('.*'))
    return valuesOf(args, name.slice(0, -2)).flatMap((value) =>
      isObject(value) ? Object.values(value).flat() : value,
    );
  const own = Object.hasOwn(args, name) ? args[name] : undefined;
  const nested = name.includes('.') ? readPath(args, name) : undefined;
  return [own, nested].filter((value) => value != null).flatMap((value) => value);
}

/** The paths that a call names, or the refusal of one that is no usable path. */
export function pathUsesOf(catalog: Resources, tool: string, args: JsonObject): PathUse[] | Refusal {
  const uses: PathUse[] = [];
  for (const [argument, access] of Object.entries(pathArgumentsOf(catalog, tool))) {
    const values = valuesOf(args, argument);
    if (canonicalArgument(tool, 'path') === argument && argument !== 'path') values.push(...valuesOf(args, 'path'));
    // With no path, a built-in listing or search starts at the root.
    if (values.length === 0 && argument === 'path' && (DEFAULT_TOOLS.includes(tool) || tool === SEARCH_TOOL))
      values.push('');
    for (const value of values) {
      if (typeof value !== 'string') {
        const found = isObject(value) ? 'an object' : JSON.stringify(value).slice(0, 60);
        return refuse(
          'tool.path-argument',
          `'${argument}' of '${tool}' must be a path or a list of paths, but holds ${found}`,
        );
      }
      if (value.length > MAX_PATH_LENGTH) {
        return refuse('tool.path-form', `'${argument}' of '${tool}' is longer than ${MAX_PATH_LENGTH} characters`);
      }
      const path = normalisePath(value);
      const issue = path === undefined ? 'leads out of the workspace' : pathFormIssue(value);
      if (issue)
        return refuse('tool.path-form', `'${tool}' on ${JSON.stringify(value)} (${argument}): the path ${issue}`);
      uses.push({ argument, access, path: path! });
    }
  }
  return uses;
}
