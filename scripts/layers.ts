// The direction of imports between the folders of core/ and renderer/, and from the hosts, which `layers.test.ts` enforces.
import { globSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseSync } from 'oxc-parser';

/** Each layer imports only those before it. */
const LAYERS: Readonly<Record<string, readonly string[]>> = {
  core: ['domain', 'platform', 'workspace', 'adapters', 'engine', 'verify', 'features', 'api'],
  renderer: ['shared', 'views', 'app', 'main.tsx'],
};

/** What a host reaches only through `core/api`. It may name their types. */
const BEHIND_THE_API = /^core\/(adapters|engine|verify|features|workspace\/catalog)\//;

/** The exceptions: by host, what it does to a core that no request could ask for. */
const HOST_DUTIES: readonly [host: RegExp, duty: RegExp][] = [
  // Making a core, opening its folders and ending it.
  [/^(cli|electron)\//, /^core\/features\/(hosting|cluster)\//],
  // Stopping a server, and what is done to the stores while no core serves them.
  [/^cli\/(serve|commands)\//, /^core\/(features\/(operations|migration)\/|engine\/session\/slots)/],
  // Serving: reading a request, and finding out whose it is.
  [/^(cli\/serve\/|electron\/main)/, /^core\/(features\/(people|automation)\/|verify\/remote\/record)/],
  // A command stands in for an app that is not running.
  [/^cli\/session-command/, /^core\/features\/notify\/needed/],
  // Putting a spare core to work while the API loads.
  [/^cli\/commands\/(verify|status)/, /^core\/verify\/fingerprint\/early-stamps/],
  // A program's functions cannot cross the API.
  [/^cli\/library\//, /^core\/features\/programs\/extensions/],
];

const TEST_CODE = /\.(test|stress)\.|\/testing\//;

export interface Import {
  from: string;
  to: string;
  /** Nothing of it is left at run time. */
  isType?: boolean;
}

/** Every import of one source file by another: types, re-exports and `import()` too. */
export function readImports(root: string): Import[] {
  return globSync('{core,renderer,cli,electron}/**/*.{ts,tsx}', { cwd: root })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => !TEST_CODE.test(file))
    .flatMap((from) =>
      specifiersIn(from, readFileSync(join(root, from), 'utf8'))
        .filter(({ path }) => /^[#.].*\.tsx?$/.test(path))
        .map(({ path, isType }) => ({
          from,
          isType,
          to: path.startsWith('#') ? path.slice(1) : posix.join(posix.dirname(from), path),
        })),
    );
}

function specifiersIn(file: string, text: string): { path: string; isType?: boolean }[] {
  const { staticImports, staticExports, dynamicImports } = parseSync(file, text).module;
  return [
    ...staticImports.map(({ moduleRequest, entries }) => ({
      path: moduleRequest.value,
      isType: entries.length > 0 && entries.every(({ isType }) => isType),
    })),
    ...staticExports
      .flatMap(({ entries }) => entries)
      .map(({ moduleRequest, isType }) => ({ path: moduleRequest?.value ?? '', isType })),
    ...dynamicImports.map(({ moduleRequest }) => ({
      path: text.slice(moduleRequest.start + 1, moduleRequest.end - 1),
    })),
  ];
}

/** One line for each import that runs against the layers, and for each cycle between folders. */
export function findViolations(imports: readonly Import[]): string[] {
  const misplaced = imports.flatMap((edge) => objectionTo(edge) ?? []);
  return [...new Set(misplaced), ...findCycles(imports.filter((edge) => !isHost(edge.from) && !objectionTo(edge)))];
}

const isHost = (file: string): boolean => /^(cli|electron)\//.test(file);

function objectionTo({ from, to, isType }: Import): string | undefined {
  if (isHost(from)) {
    const isDuty = HOST_DUTIES.some(([host, duty]) => host.test(from) && duty.test(to));
    return isType || isDuty || !BEHIND_THE_API.test(to) ? undefined : `${from} imports ${to}, past the API`;
  }
  const [tree = '', layer = '', room] = from.split('/');
  const [toTree, toLayer = '', toRoom] = to.split('/');
  const layers = LAYERS[tree] ?? [];
  if (!layers.includes(layer)) return `${from} is in no layer`;
  if (tree !== toTree) return undefined;
  if (layers.indexOf(layer) < layers.indexOf(toLayer)) return `${from} imports ${to}, of a higher layer`;
  if (layer === 'views' && toLayer === 'views' && room !== toRoom) return `${from} imports ${to}, of another view`;
  return undefined;
}

/**
 * The two sibling folders that an import crosses between. A layer's loose files count as one more of its folders. Deeper
 * down, a folder's files and its subfolders are parts of one thing, and may use each other.
 */
function foldersCrossedBy({ from, to }: Import): [string, string] | undefined {
  const [a, b] = [posix.dirname(from).split('/'), posix.dirname(to).split('/')];
  const depth = from.split('/').findIndex((_, index) => a[index] !== b[index]);
  if (depth < 2 || (depth > 2 && !(a[depth] && b[depth]))) return undefined;
  return [a.slice(0, depth + 1).join('/'), b.slice(0, depth + 1).join('/')];
}

function findCycles(imports: readonly Import[]): string[] {
  const edges = new Map<string, Map<string, Import>>();
  for (const edge of imports) {
    const [from, to] = foldersCrossedBy(edge) ?? [];
    if (from && to) edges.set(from, (edges.get(from) ?? new Map()).set(to, edge));
  }
  const cycles: string[] = [];
  const visited = new Set<string>();
  function visit(folder: string, trail: [folder: string, by: Import][]): void {
    const start = trail.findIndex(([earlier]) => earlier === folder);
    const route = trail.slice(start).map(([, { from, to }]) => `${from} imports ${to}`);
    if (start >= 0) cycles.push(`A cycle between folders: ${route.join('; ')}`);
    if (visited.has(folder)) return;
    visited.add(folder);
    for (const [next, by] of edges.get(folder) ?? []) visit(next, [...trail, [folder, by]]);
  }
  for (const folder of edges.keys()) visit(folder, []);
  return cycles;
}
