import { isObject, type Json, type JsonObject } from '../basics/json.ts';
import { documentOf, SLUG, type Workflow } from '../workflow/spec.ts';
import { readYaml } from '../workflow/yaml.ts';
import { applyEdits } from './apply.ts';
import { copyOf, type Edit, performEdits, refuse } from './edits.ts';
import { type Point, slugOf, uniqueSlug } from './operations.ts';
import { referencesIn } from './rename.ts';

const PASTE_OFFSET = 40;

export interface Pasted {
  edits: Edit[];
  /** The new states. */
  slugs: string[];
}

/** States as a `states:` block of YAML. `positions` places those that the file does not. */
export function copyStates(
  workflow: Workflow,
  slugs: readonly string[],
  positions?: ReadonlyMap<string, Point>,
): string {
  const chosen = new Set(slugs);
  const states: JsonObject = {};
  for (const state of workflow.states.values()) {
    if (!chosen.has(state.slug)) continue;
    const copy = copyOf(documentOf(workflow, state) as JsonObject);
    const position = state.position ?? positions?.get(state.slug);
    states[state.slug] = position ? placed(copy, position) : copy;
  }
  return applyEdits('', [{ op: 'set', path: ['states'], value: states }]);
}

/**
 * Adds the states of a YAML text under slugs that are free, with their top left corner `at`, else beside where
 * they were. Edges between them follow; edges to states that this workflow lacks, and triggers that it has, go.
 */
export function pasteStates(workflow: Workflow, yaml: string, at?: Point): Pasted {
  const states = statesIn(yaml);
  const taken = new Set(workflow.states.keys());
  const names = new Map<string, string>();
  for (const [slug] of states) {
    const name = uniqueSlug(SLUG.test(slug) ? slug : slugOf(slug) || 'state', taken);
    taken.add(name);
    names.set(slug, name);
  }
  const positions = states.flatMap(([, state]) => positionOf(state) ?? []);
  const shift = (axis: keyof Point): number =>
    at ? at[axis] - Math.min(...positions.map((point) => point[axis])) : PASTE_OFFSET;
  const offset = { x: shift('x'), y: shift('y') };

  const edits = states.map(([slug, state]): Edit => {
    for (const { path, target } of referencesIn(state)) {
      performEdits(state, [{ op: 'set', path, value: names.get(target) ?? target }]);
    }
    performEdits(state, looseEnds(state, workflow, taken));
    const old = positionOf(state);
    const position = old ? { x: old.x + offset.x, y: old.y + offset.y } : states.length === 1 ? at : undefined;
    return { op: 'set', path: ['states', names.get(slug) ?? slug], value: position ? placed(state, position) : state };
  });
  return { edits, slugs: [...names.values()] };
}

export function duplicateStates(workflow: Workflow, slugs: readonly string[]): Pasted {
  return pasteStates(workflow, copyStates(workflow, slugs));
}

function statesIn(yaml: string): [string, JsonObject][] {
  const { value } = readYaml(yaml, 'clipboard');
  const states = isObject(value) && isObject(value.states) ? value.states : value;
  const entries = isObject(states) ? Object.entries(states) : [];
  if (entries.length === 0 || entries.some(([, state]) => state !== null && !isObject(state))) {
    refuse(['states'], 'the clipboard holds no states. Copy states from a canvas, or their YAML from a workflow.');
  }
  return entries.map(([slug, state]) => [slug, isObject(state) ? state : {}]);
}

function looseEnds(state: JsonObject, workflow: Workflow, slugs: ReadonlySet<string>): Edit[] {
  const dangling = referencesIn(state).filter(({ kind, target }) => kind === 'edge' && !slugs.has(target));
  const triggers = Object.keys(isObject(state.triggers) ? state.triggers : {}).filter((id) =>
    workflow.triggers.has(id),
  );
  const paths = [
    ...dangling.toReversed().map(({ path }) => path.slice(0, 2)),
    ...triggers.map((id) => ['triggers', id]),
  ];
  return paths.map((path) => ({ op: 'remove', path, prune: 1 }));
}

function positionOf({ metadata }: JsonObject): Point | undefined {
  const { x, y }: Record<string, Json | undefined> = isObject(metadata) ? metadata : {};
  return typeof x === 'number' && typeof y === 'number' ? { x, y } : undefined;
}

function placed(state: JsonObject, { x, y }: Point): JsonObject {
  return {
    ...state,
    metadata: { ...(isObject(state.metadata) && state.metadata), x: Math.round(x), y: Math.round(y) },
  };
}
