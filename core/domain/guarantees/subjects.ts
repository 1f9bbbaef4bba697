import { boundEntry } from '../kernel/guards.ts';
import { fixedFoldersOf } from '../resources/globs.ts';
import { normalisePath } from '../resources/paths.ts';
import type { Mount, PathAccess, Resources } from '../resources/resources.ts';
import {
  BUILT_IN_TOOLS,
  CONTROL_TOOLS,
  delegationTarget,
  HTTP_TOOL,
  pathArgumentsOf,
  SEARCH_TOOL,
} from '../resources/tool-names.ts';
import type { ToolEntry } from '../workflow/spec.ts';
import type { Guarantee } from './table.ts';

/** The calls that a guarantee is about. With neither `tool` nor `writes`, every outside effect. */
export type Subject = Pick<Guarantee, 'tool' | 'connection' | 'paths' | 'args' | 'writes'>;

/** These show what is in the files below a folder. `ls` and `glob` show only names. */
export const SEARCHING_TOOLS: readonly string[] = ['grep', SEARCH_TOOL];

export function subjectOf({ tool, connection, paths, args, writes }: Subject): Subject {
  return Object.fromEntries(Object.entries({ tool, connection, paths, args, writes }).filter(([, value]) => value));
}

/** Whether any call of a tool leaves the session: a request, a server's tool, or the commands of the project's checks. */
export function reachesOutside(tool: string): boolean {
  if (tool === HTTP_TOOL || tool === 'artifacts_verify') return true;
  return !BUILT_IN_TOOLS.includes(tool) && delegationTarget(tool) === undefined;
}

export function globOfMount({ name, kind }: Mount): string {
  return name.replace(/[()!+|"]/g, '\\$&') + (kind === 'file' ? '' : '/**');
}

/** The calls of `tool` that a subject covers, as entries that match the way denials do. */
export function coveredCalls(catalog: Resources, subject: Subject, tool: string): ToolEntry[] {
  const { tool: named, connection, paths, args = {}, writes } = subject;
  if (named !== undefined) {
    const isNamed = named.endsWith('*') ? tool.startsWith(named.slice(0, -1)) : tool === named;
    const guards = Object.entries(args).map(([name, globs]) => ({ name, globs }));
    return isNamed && !CONTROL_TOOLS.includes(tool)
      ? [boundEntry(catalog, { tool, connection, paths, args: guards, field: '' })]
      : [];
  }
  if (!writes && reachesOutside(tool)) return [{ tool, args: [], field: '' }];
  const globs = writes ?? catalog.mounts.filter(({ writable }) => writable).map(globOfMount);
  return callsOn(catalog, tool, ['write', 'remove'], globs);
}

/** The calls of `tool` that can bring out what is in a file that `glob` matches. An edit tells what it finds. */
export function readingCalls(catalog: Resources, glob: string, tool: string): ToolEntry[] {
  if (tool === 'edit_file') return callsOn(catalog, tool, ['write'], [glob]);
  if (tool === 'move_file') return callsOn(catalog, tool, ['remove'], [glob]);
  const names = normalisePath(fixedFoldersOf(glob))?.split('/') ?? [];
  const above = [...new Set(['/', ...names.map((_, index) => names.slice(0, index + 1).join('/') || '/')])];
  const isOneName = !/[\\*?[\]{}()!+@|"]/.test(glob);
  const searched = [...above, isOneName ? glob : `${fixedFoldersOf(glob)}**`];
  return [
    ...callsOn(catalog, tool, ['read', 'execute'], [glob]),
    ...(tool === 'glob' ? [] : callsOn(catalog, tool, ['search'], searched)),
  ];
}

function callsOn(catalog: Resources, tool: string, accesses: PathAccess[], globs: readonly string[]): ToolEntry[] {
  return Object.entries(pathArgumentsOf(catalog, tool))
    .filter(([, access]) => accesses.includes(access) && globs.length > 0)
    .map(([name]) => ({ tool, args: [{ name, globs }], field: '' }));
}
