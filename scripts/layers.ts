// The direction of imports between the folders of core/ and renderer/, which `layers.test.ts` enforces.
import { globSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseSync } from 'oxc-parser';

/** Each layer imports only those before it. */
const LAYERS: Readonly<Record<string, readonly string[]>> = {
  core: ['domain', 'platform', 'workspace', 'adapters', 'engine', 'verify', 'features', 'api'],
  renderer: ['shared', 'views', 'app', 'main.tsx'],
};

const TEST_CODE = /\.(test|stress)\.|\/testing\//;

export interface Import {
  from: string;
  to: string;
}

/** Every import of one source file by another: types, re-exports and `import()` too. */
export function readImports(root: string): Import[] {
  return globSync('{core,renderer}/**/*.{ts,tsx}', { cwd: root })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => !TEST_CODE.test(file))
    .flatMap((from) =>
      specifiersIn(from, readFileSync(join(root, from), 'utf8'))
        .filter((specifier) => /^[#.].*\.tsx?$/.test(specifier))
        .map((path) => ({ from, to: path.startsWith('#') ? path.slice(1) : posix.join(posix.dirname(from), path) })),
    );
}

function specifiersIn(file: string, text: string): string[] {
  const { staticImports, staticExports, dynamicImports } = parseSync(file, text).module;
  return [
    ...[...staticImports, ...staticExports.flatMap(({ entries }) => entries)].map(
      ({ moduleRequest }) => moduleRequest?.value ?? '',
    ),
    ...dynamicImports.map(({ moduleRequest }) => text.slice(moduleRequest.start + 1, moduleRequest.end - 1)),
  ];
}

/** One line for each import that runs against the layers, and for each cycle between folders. */
export function findViolations(imports: readonly Import[]): string[] {
  const misplaced = imports.flatMap((edge) => objectionTo(edge) ?? []);
  return [...new Set(misplaced), ...findCycles(imports.filter((edge) => !objectionTo(edge)))];
}

function objectionTo({ from, to }: Import): string | undefined {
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
