import { create } from 'zustand';
import { valueAt, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { addState, connect, setField, slugOf, uniqueSlug } from '#core/domain/editing/operations.ts';
import { renameState } from '#core/domain/editing/rename.ts';
import { SLUG } from '#core/domain/workflow/spec.ts';
import type { State, Workflow } from '#core/domain/workflow/spec.ts';
import { useWorkspaceId } from '#renderer/shared/api/call.ts';
import type { Role } from '#renderer/shared/diagram/words.ts';
import { createScript, editWorkflow, renameWorkflowState } from '#renderer/shared/documents/actions.ts';
import { selectionAt } from '#renderer/shared/documents/selection.ts';
import type { EditOptions, WorkflowEdit } from '#renderer/shared/documents/workflows.ts';
import type { Point } from '#renderer/shared/graph/geometry.ts';

/** An edit that nothing waits for. A refusal shows as a toast. */
export function edit(slug: string, change: WorkflowEdit, options?: EditOptions): void {
  void editWorkflow(slug, change, options);
}

/** Appends to a list, and opens the new entry in the inspector, with the cursor in `focus`. */
export function addAndShow(workflow: Workflow, list: Path, value: Json, focus?: string, also: Edit[] = []): void {
  const old = valueAt(workflow.document as Json, list);
  const items = Array.isArray(old) ? old : old == null ? [] : [old];
  // A lone hook may stand where a list would.
  const change: Edit =
    Array.isArray(old) || old == null
      ? { op: 'insert', path: list, value }
      : { op: 'set', path: list, value: [old, value] };
  edit(workflow.slug, [change, ...also], {
    select: selectionAt([...list, items.length, focus ?? []].flat().join('.')),
  });
}

/** Adds a transition, and asks for its description. */
export function connectStates(workflow: Workflow, from: string, to: string): void {
  addAndShow(workflow, ['states', from, 'transitions'], { to }, 'description');
}

/** What the file cannot say about a state that was just added. */
interface Newcomer {
  /** An agent state with no transitions yet is not meant as an end. */
  role: Role;
  /** Identifies it while its slug follows its title. */
  key: string;
  saved: boolean;
}

/** By `workflow/state`. */
const useNewcomers = create<ReadonlyMap<string, Newcomer>>(() => new Map());
useWorkspaceId.subscribe(() => useNewcomers.setState(new Map(), true));

function note(workflow: string, state: string, newcomer: Newcomer): void {
  useNewcomers.setState((all) => new Map(all).set(`${workflow}/${state}`, newcomer), true);
}

export function useNewcomer(workflow: string, state: string): Newcomer | undefined {
  return useNewcomers((all) => all.get(`${workflow}/${state}`));
}

/** Once saved, a slug may be in cases and sessions, so it no longer follows its title. */
export function settleNewcomers(workflow: string): void {
  for (const [key, newcomer] of useNewcomers.getState()) {
    if (key.startsWith(`${workflow}/`) && !newcomer.saved)
      note(workflow, key.slice(workflow.length + 1), { ...newcomer, saved: true });
  }
}

const STEMS: Readonly<Record<Role, string>> = {
  agent: 'step',
  human: 'review',
  end: 'done',
  code: 'script',
  grader: 'grade',
};

/** Adds a state, after `from` if that is given, and selects it. Resolves to its slug, unless the edit is refused. */
export async function createState(
  workflow: Workflow,
  role: Role,
  position: Point,
  from?: string,
): Promise<string | undefined> {
  const slug = uniqueSlug(STEMS[role], workflow.states);
  const state: JsonObject = role === 'agent' || role === 'end' ? {} : { type: role };
  if (workflow.triggers.size === 0 && role !== 'end') state.triggers = { manual: null };
  if (role === 'code') state.script = await createScript(workflow.slug, 'code', slug);
  note(workflow.slug, slug, { role, key: crypto.randomUUID(), saved: false });
  const edits = [...addState(workflow, slug, state, position), ...(from === undefined ? [] : connect(from, slug))];
  return (await editWorkflow(workflow.slug, edits, { select: { states: [slug] } })) ? slug : undefined;
}

function unsavedNewcomer(workflow: Workflow, slug: string): Newcomer | undefined {
  const newcomer = useNewcomers.getState().get(`${workflow.slug}/${slug}`);
  return newcomer?.saved ? undefined : newcomer;
}

/** Sets a state's title. The slug of a state that has never been saved follows it. */
export function retitleState(workflow: Workflow, { slug }: State, title: string | undefined): void {
  const newcomer = unsavedNewcomer(workflow, slug);
  const edits = setField(['states', slug, 'title'], title);
  const wanted = newcomer && slugOf(title ?? '');
  if (!wanted) return edit(workflow.slug, edits, { coalesce: `states.${slug}.title` });
  const next = uniqueSlug(wanted, { has: (other) => other !== slug && workflow.states.has(other) });
  note(workflow.slug, next, newcomer);
  edit(workflow.slug, [...edits, ...renameState(workflow, slug, next)], {
    coalesce: newcomer.key,
    select: { states: [next] },
  });
}

/** Renames what a card shows: its title or, where it shows its slug and is given another slug, that. */
export function renameInPlace(workflow: Workflow, state: State, name: string): void {
  const isSlug = state.title === undefined && SLUG.test(name) && !unsavedNewcomer(workflow, state.slug);
  if (isSlug) void renameWorkflowState(workflow.slug, state.slug, name);
  else retitleState(workflow, state, name);
}
