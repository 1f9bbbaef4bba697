import { valueAt, type Json, type JsonObject } from '../basics/json.ts';
import { type Grant, grantsAnywhere } from '../kernel/policy.ts';
import { contractOf } from '../workflow/contract.ts';
import { type Fix, pathOf } from '../workflow/diagnostics.ts';
import { type Contract, type MountEntry, SLUG, type Transition, type Workflow } from '../workflow/spec.ts';
import { applyEdits } from './apply.ts';
import { type Edit, type Path, refuse } from './edits.ts';
import { keepingMovedText } from './moved-text.ts';

export interface Point {
  x: number;
  y: number;
}

/** One of a state's transitions, by its index, or its `on_error` route. */
export interface EdgeRef {
  from: string;
  index: number | 'on_error';
}

const ROOT_KEYS = 'title disabled runtime instructions settings tests tools skills mounts extensions metadata states';
const STATE_KEYS =
  'type title summary triggers script instructions model evidence approvers requires locks skills mounts tools before after budget on_error transitions metadata';

function keyOrder(path: Path): string[] | undefined {
  if (path.length === 0) return ROOT_KEYS.split(' ');
  return path.length === 2 && path[0] === 'states' ? STATE_KEYS.split(' ') : undefined;
}

/** Applies edits to the text of a `workflow.yaml`, and puts new keys where authors expect them. */
export function editWorkflowText(text: string, edits: readonly Edit[]): string {
  return keepingMovedText(text, edits, (current) => applyEdits(current, edits, keyOrder));
}

/** Sets a value or, given `undefined`, removes it along with the blocks that this empties, short of the state. */
export function setField(path: Path, value: Json | undefined): Edit[] {
  if (value !== undefined) return [{ op: 'set', path, value }];
  // A trigger with nothing in it is still declared, and so is a judge.
  const kept = path[0] === 'states' ? (path[2] === 'triggers' && path.length > 4 ? 4 : 2) : path[1] === 'judge' ? 2 : 0;
  return [{ op: 'remove', path, prune: Math.max(0, path.length - 1 - kept) }];
}

export function moveStates(positions: Iterable<readonly [slug: string, position: Point]>): Edit[] {
  return [...positions].flatMap(([slug, position]) =>
    (['x', 'y'] as const).map((axis): Edit => ({
      op: 'set',
      path: ['states', slug, 'metadata', axis],
      value: Math.round(position[axis]) || 0,
    })),
  );
}

/** Any name as a slug: `Check the Résumé` is `check-the-resume`. Empty when it has no Latin letter or digit. */
export function slugOf(name: string): string {
  const letters = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return letters.match(/[a-z0-9]+/g)?.join('-') ?? '';
}

/** `wanted`, or the first of `wanted-2`, `wanted-3` … that is free. */
export function uniqueSlug(wanted: string, taken: { has(slug: string): boolean }): string {
  const base = wanted.replace(/-\d+$/, '');
  let slug = wanted;
  for (let count = 2; taken.has(slug); count++) slug = `${base}-${count}`;
  return slug;
}

/** Why `slug` cannot name a new state or workflow, if it cannot. */
export function slugProblem(slug: string, taken: { has(slug: string): boolean }): string | undefined {
  if (!SLUG.test(slug)) return 'Use lowercase letters and digits, joined by single hyphens.';
  return taken.has(slug) ? `"${slug}" exists already.` : undefined;
}

/** Take `slug` from `uniqueSlug`. */
export function addState(workflow: Workflow, slug: string, state: JsonObject, position?: Point): Edit[] {
  const problem = slugProblem(slug, workflow.states);
  if (problem) refuse(['states'], problem);
  return [{ op: 'set', path: ['states', slug], value: state }, ...moveStates(position ? [[slug, position]] : [])];
}

export function connect(
  from: string,
  to: string,
  details: Partial<Pick<Transition, 'description' | 'type'>> = {},
): Edit[] {
  return [{ op: 'insert', path: ['states', from, 'transitions'], value: { to, ...details } }];
}

function edgePath({ from, index }: EdgeRef): Path {
  return index === 'on_error' ? ['states', from, 'on_error'] : ['states', from, 'transitions', index];
}

/** Gives an edge other ends. It keeps its description, type and comments. */
export function reconnect(workflow: Workflow, edge: EdgeRef, { from, to }: { from: string; to: string }): Edit[] {
  const leaving = from === edge.from ? [] : setField(edgePath(edge), undefined);
  const origin = from === edge.from ? {} : { movedFrom: edgePath(edge) };
  if (edge.index === 'on_error') {
    if (from !== edge.from && workflow.states.get(from)?.onError)
      refuse(['states', from, 'on_error'], 'it is set already.');
    return [...leaving, { op: 'set', path: ['states', from, 'on_error'], value: to, ...origin }];
  }
  if (from === edge.from) return setField([...edgePath(edge), 'to'], to);
  const transition = workflow.document.states[edge.from]?.transitions?.[edge.index];
  return [...leaving, { op: 'insert', path: ['states', from, 'transitions'], value: { ...transition, to }, ...origin }];
}

/** Deletes edges and states, and every edge that leads to one of those states. */
export function deleteElements(
  workflow: Workflow,
  { states = [], edges = [] }: { states?: readonly string[]; edges?: readonly EdgeRef[] },
): Edit[] {
  const gone = new Set(states);
  const chosen = new Set(edges.map(({ from, index }) => `${from} ${index}`));
  return [...workflow.states.values()].flatMap(({ slug: from, transitions, onError }): Edit[] => {
    if (gone.has(from)) return [{ op: 'remove', path: ['states', from] }];
    // From the last, so that the indexes of those still to go hold.
    const outgoing = [...transitions.toReversed(), ...(onError ? [{ to: onError, index: 'on_error' as const }] : [])];
    return outgoing
      .filter(({ to, index }) => gone.has(to) || chosen.has(`${from} ${index}`))
      .flatMap(({ index }) => setField(edgePath({ from, index }), undefined));
  });
}

export function pinContract(contract: Contract): Edit[] {
  return [
    { op: 'set', path: ['runtime', 'engine'], value: 'archmax-harness' },
    { op: 'set', path: ['runtime', 'version'], value: String(contract) },
  ];
}

/**
 * The contract to pin when an edit changes the one that a file implies, which is a change to or from 3: it is 3
 * unless the result needs 2. Nothing when there is no change, or when the result is valid under no contract.
 */
export function contractToPin(before: Workflow, after: Workflow): Contract | undefined {
  if (before.pinned || after.pinned || before.contract === after.contract) return undefined;
  const fits = (version: Contract): boolean =>
    contractOf({ ...after.document, runtime: { version } }).findings.length === 0;
  return ([3, 2] as const).find(fits);
}

/** Adds the grant that the kernel proposes with a refusal. */
export function addGrant(workflow: Workflow, { list, state, entry }: Grant): Edit[] {
  const path = state === undefined ? [list, 'allow_always'] : ['states', state, list, 'allow'];
  const insertion: Edit = { op: 'insert', path, value: entry };
  const mount = valueAt(entry, ['mount']);
  if (typeof mount !== 'string' || valueAt(entry, ['access']) !== 'read_write') return [insertion];

  // Once one grant asks to write a mount, every bare grant of it may write too. Those stay as they were: read only.
  const grants = grantsAnywhere(workflow, 'mounts', mount);
  if (grants.some(({ access }) => access === 'read_write')) return [insertion];
  const isOwn = ({ field }: MountEntry): boolean => field.startsWith(`${path.join('.')}.`);
  const spelledOut = grants
    .filter(({ access }) => access === undefined)
    .map((bare): Edit => ({
      op: 'set',
      path: pathOf(bare.field),
      value: isOwn(bare) ? entry : { mount, access: 'read' },
    }));
  return grants.some(isOwn) ? spelledOut : [...spelledOut, insertion];
}

/** The edit that a diagnostic offers. */
export function applyFix(fix: Fix): Edit[] {
  return fix.kind === 'rename-key' ? [{ op: 'rename', path: fix.path, to: fix.to }] : setField(fix.path, fix.value);
}
