import { isObject, valueAt, type Json } from '../basics/json.ts';
import { DELEGATION_PREFIX } from '../resources/tool-names.ts';
import type { Workflow } from '../workflow/spec.ts';
import { readYaml } from '../workflow/yaml.ts';
import { type Edit, type Path, refuse } from './edits.ts';
import { slugProblem } from './operations.ts';

const ADVANCE = 'archmax_advance';
const NAMES_WORKFLOW = /^(steps\.\d+\.ran(Workflow|Hook)|(replies|results|paths)\.\d+)\.workflow$/;

/** A place that names a state. */
interface Reference {
  path: Path;
  target: string;
  kind: 'edge' | 'guard';
}

/** A line of prose or code that still says a renamed state's old slug. */
export interface Mention {
  file: string;
  line: number;
  text: string;
}

/** The values at the paths that match `pattern`, in which `*` is every entry of a list or mapping. */
function valuesAt(root: Json | undefined, pattern: Path, path: Path = []): { path: Path; value: Json }[] {
  if (root === undefined) return [];
  const [key, ...rest] = pattern;
  if (key === undefined) return [{ path, value: root }];
  if (key !== '*') return valuesAt(valueAt(root, [key]), rest, [...path, key]);
  const members: [string | number, Json][] = Array.isArray(root)
    ? [...root.entries()]
    : isObject(root)
      ? Object.entries(root)
      : [];
  return members.flatMap(([name, member]) => valuesAt(member, rest, [...path, name]));
}

function stringsAt(root: Json, patterns: string[], base: Path = []): { path: Path; target: string }[] {
  return patterns
    .flatMap((pattern) => valuesAt(root, pattern.split('.'), base))
    .flatMap(({ path, value }) => (typeof value === 'string' ? [{ path, target: value }] : []));
}

/** The references to states in one state or, for its guards, in the top level of a workflow. */
export function referencesIn(holder: Json): Reference[] {
  const guards = valuesAt(holder, ['tools', '*', '*'])
    .filter(({ value }) => valueAt(value, ['tool']) === ADVANCE)
    .flatMap(({ path, value }) => stringsAt(value, ['args.to', 'args.to.*'], path));
  return [
    ...stringsAt(holder, ['transitions.*.to', 'on_error']).map((found) => ({ ...found, kind: 'edge' as const })),
    ...guards.map((found) => ({ ...found, kind: 'guard' as const })),
  ];
}

function retarget(found: { path: Path; target: string }[], from: string, to: string, base: Path = []): Edit[] {
  return found
    .filter(({ target }) => target === from)
    .map(({ path }) => ({ op: 'set', path: [...base, ...path], value: to }));
}

/** Renames a state in `workflow.yaml`: its key, the edges to it, and the guards on `archmax_advance` that name it. */
export function renameState(workflow: Workflow, from: string, to: string): Edit[] {
  if (from === to) return [];
  const problem = slugProblem(to, workflow.states);
  if (problem) refuse(['states', from], problem);
  const document = workflow.document as Json;
  const holders = [{ path: [], value: document }, ...valuesAt(document, ['states', '*'])];
  return [
    ...holders.flatMap(({ path, value }) => retarget(referencesIn(value), from, to, path)),
    { op: 'rename', path: ['states', from], to },
  ];
}

/**
 * Renames a state of the workflow `slug` in its cases and recordings, and in its callers' recordings. Any other file,
 * or one that is not valid YAML, has no edits.
 */
export function renameStateInTests(file: string, text: string, slug: string, from: string, to: string): Edit[] {
  const [, folder, kind] = /^workflows\/([^/]+)\/tests\/.*\.(test|recording)\.ya?ml$/.exec(file) ?? [];
  const value = kind && text.includes(from) ? readYaml(text, file).value : undefined;
  if (value === undefined) return [];
  if (kind === 'test') return folder === slug ? renameStateInCase(value, from, to) : [];
  const ownIn = (list: string): ReturnType<typeof valuesAt> =>
    valuesAt(value, [list, '*']).filter(({ value: item }) => {
      const isRoots = valueAt(item, ['child']) === undefined;
      return (valueAt(item, ['workflow']) ?? (isRoots && folder)) === slug;
    });
  const passed = ownIn('paths').flatMap(({ path, value: taken }) => stringsAt(taken, ['states.*'], path));
  const found = ownIn('replies').flatMap(({ path, value: reply }) => [
    ...stringsAt(reply, ['state'], path),
    ...valuesAt(reply, ['calls', '*'], path)
      .filter((call) => valueAt(call.value, ['tool']) === ADVANCE)
      .flatMap((call) => stringsAt(call.value, ['args.to'], call.path)),
  ]);
  return retarget([...found, ...passed], from, to);
}

function renameStateInCase(testCase: Json, from: string, to: string): Edit[] {
  const advances = ['calledTool', 'notCalledTool', 'blockedTool']
    .flatMap((assertion) => valuesAt(testCase, ['steps', '*', assertion]))
    .filter(({ value }) => valueAt(value, ['name']) === ADVANCE)
    .flatMap(({ path, value }) => stringsAt(value, ['input.to'], path));
  const steps = ['decide.to', 'parked.state', 'ranHook.state', 'reachedState', 'trail.to'].map(
    (field) => `steps.*.${field}`,
  );
  return retarget([...stringsAt(testCase, steps), ...advances], from, to);
}

/** Follows a workflow's new slug in a caller, a case or a recording. One of those that is not valid YAML is refused. */
export function renameWorkflowIn(file: string, text: string, from: string, to: string): Edit[] {
  if (!/\/workflow\.yaml$|\.(test|recording)\.ya?ml$/.test(file)) return [];
  const { value } = readYaml(text, file);
  if (value === undefined) return text.includes(DELEGATION_PREFIX + from) ? refuse([], 'it is not valid YAML.') : [];
  const walk = (node: Json, path: Path): Edit[] => {
    if (node === DELEGATION_PREFIX + from) return [{ op: 'set', path, value: DELEGATION_PREFIX + to }];
    if (node === from && NAMES_WORKFLOW.test(path.join('.'))) return [{ op: 'set', path, value: to }];
    return valuesAt(node, ['*'], path).flatMap((member) => walk(member.value, member.path));
  };
  return walk(value, []);
}

/** The lines of a text in which `slug` stands as a word of its own. */
export function mentionsOf(slug: string, file: string, text: string): Mention[] {
  const word = new RegExp(`(?<![\\w-])${RegExp.escape(slug)}(?![\\w-])`);
  return text
    .split('\n')
    .flatMap((line, index) => (word.test(line) ? [{ file, line: index + 1, text: line.trim().slice(0, 200) }] : []));
}
