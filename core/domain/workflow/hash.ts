import { canonicalJson } from '../basics/json.ts';
import type { HookDocument, StateDocument } from './schema.ts';
import type { Workflow } from './spec.ts';

/** The document as compact JSON with sorted keys and no `metadata`: the text that is hashed, and the snapshot. */
export function canonicalSpec({ document }: Workflow): string {
  const states = Object.entries(document.states).map(([slug, state]) => [slug, bareState(state ?? {})]);
  return canonicalJson({ ...document, metadata: undefined, states: Object.fromEntries(states) });
}

/** `sha256` gives the hex digest of a text. */
export function specHash(workflow: Workflow, sha256: (text: string) => string): string {
  return sha256(canonicalSpec(workflow)).slice(0, 32);
}

// `done:` and `done: { metadata: … }` both become `{}`, so placing an empty state keeps the hash.
function bareState(state: StateDocument): object {
  return { ...state, metadata: undefined, before: bareHooks(state.before), after: bareHooks(state.after) };
}

function bareHooks(hooks: HookDocument | HookDocument[] | undefined): unknown {
  if (Array.isArray(hooks)) return hooks.map(bareHooks);
  return hooks?.rubric ? { ...hooks, rubric: { ...hooks.rubric, metadata: undefined } } : hooks;
}
