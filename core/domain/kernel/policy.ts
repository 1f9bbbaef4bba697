import type { Json } from '../basics/json.ts';
import type { Resources } from '../resources/resources.ts';
import type { Lists, State, Workflow } from '../workflow/spec.ts';
import type { Variables } from '../workflow/variables.ts';

/** All that a verdict depends on besides the call. Cheap to make: what is compiled is cached by workflow and by glob. */
export interface Policy {
  workflow: Workflow;
  catalog: Resources;
  /** The sessions that delegated to this one. Their workflow-wide denials bind it, resolved with their own variables. */
  callers?: readonly { workflow: Workflow; variables: Variables }[];
  /** The latest valid version of `workflow`, when the session is pinned to an older one. Its denials bind too. */
  latest?: Workflow;
}

/**
 * Who makes a call. `script` is `archmax_eval` or `archmax_run`; `code` and `grader` are contract 3's states.
 * `hook` and `rubric` have runtime authority, which is also what a `file` value is read with.
 */
export type Caller = 'agent' | 'script' | 'hook' | 'rubric' | 'code' | 'grader';

/** Who asks, and in which state. */
export interface CallerInState {
  state: string;
  caller: Caller;
}

export type RefusalRule =
  | 'tool.path-argument'
  | 'tool.path-form'
  | 'zone.session-folder'
  | 'zone.governance-plane'
  | 'script.skill-only'
  | 'tool.reply-only'
  | 'tool.eval'
  | 'tool.ungrantable'
  | 'zone.read-only'
  | 'zone.runtime-internal'
  | 'zone.runtime-managed'
  | 'skill.forbidden'
  | 'skill.not-allowed'
  | 'mount.forbidden'
  | 'mount.not-allowed'
  | 'mount.read-only'
  | 'tool.forbidden'
  | 'tool.forbidden-here'
  | 'tool.not-allowed'
  | 'tool.unresolved-variable'
  | 'transition.evidence'
  | 'transition.requires'
  | 'transition.no-edge';

/** An entry to append to a state's `allow` or, with no `state`, to the workflow's `allow_always`. */
export interface Grant {
  list: 'tools' | 'skills' | 'mounts';
  state?: string;
  /** As it is written in `workflow.yaml`. */
  entry: Json;
}

/** `workflow` and `field` give the place in a spec that decided, when one did. */
export interface Cause {
  reason: string;
  workflow?: string;
  field?: string;
}

export interface Refusal extends Cause {
  kind: 'deny';
  rule: RefusalRule;
  /** The grant that would lift this refusal. */
  grant?: Grant;
}

export function refuse(
  rule: RefusalRule,
  reason: string,
  details?: Pick<Refusal, 'workflow' | 'field' | 'grant'>,
): Refusal {
  return { kind: 'deny', rule, reason, ...details };
}

export function hasRuntimeAuthority(caller: Caller): boolean {
  return caller === 'hook' || caller === 'rubric';
}

/** Throws for a slug that the workflow lacks, so that a broken invariant blocks the action. */
export function stateOf({ workflow }: Policy, slug: string): State {
  const state = workflow.states.get(slug);
  if (!state) throw new Error(`Workflow '${workflow.slug}' has no state '${slug}'.`);
  return state;
}

type ListName = Grant['list'];
type EntryOf<L extends ListName> = Workflow[L] extends Lists<infer Entry> ? Entry : never;

export interface Denial<Entry> {
  entry: Entry;
  workflow: Workflow;
  /** Whether it is a state's `forbid` and not a `forbid_always`. */
  local: boolean;
  /** Those of the calling session that declared it, for an inherited denial. */
  variables?: Variables;
}

/** Every denial in one kind of list that binds a caller in a state, in the order that they are applied. */
export function denialsOf<L extends ListName>(
  policy: Policy,
  { state, caller }: CallerInState,
  list: L,
): Denial<EntryOf<L>>[] {
  const denials: Denial<EntryOf<L>>[] = [];
  const add = (workflow: Workflow, level: Workflow | State | undefined, variables?: Variables): void => {
    for (const entry of level?.[list].forbid ?? []) {
      denials.push({ entry: entry as EntryOf<L>, workflow, local: level !== workflow, variables });
    }
  };
  const versions = policy.latest ? [policy.workflow, policy.latest] : [policy.workflow];
  for (const workflow of versions) add(workflow, workflow);
  if (!hasRuntimeAuthority(caller)) for (const workflow of versions) add(workflow, workflow.states.get(state));
  for (const { workflow, variables } of policy.callers ?? []) add(workflow, workflow, variables);
  return denials;
}

/** The refusal that a denial gives. `subject` is what it denies, as in `the skill 'payroll'`. */
export function refuseDenied(
  rule: RefusalRule,
  subject: string,
  state: string,
  { entry, workflow, local }: Denial<{ field: string }>,
): Refusal {
  const scope = local ? `in state '${state}'` : `throughout workflow '${workflow.slug}'`;
  return refuse(rule, `${subject} is forbidden ${scope}`, { workflow: workflow.slug, field: entry.field });
}

const gathered = new WeakMap<Workflow, { [L in ListName]?: Map<string, EntryOf<ListName>[]> }>();

/** The grants of one tool, skill or mount across the whole workflow: `allow_always` and every state's `allow`. */
export function grantsAnywhere<L extends ListName>(workflow: Workflow, list: L, name: string): readonly EntryOf<L>[] {
  const lists = gathered.get(workflow) ?? {};
  gathered.set(workflow, lists);
  lists[list] ??= Map.groupBy(
    [workflow, ...workflow.states.values()].flatMap((level): readonly EntryOf<ListName>[] => level[list].allow),
    (entry) => ('tool' in entry ? entry.tool : entry.name),
  );
  return (lists[list].get(name) ?? []) as EntryOf<L>[];
}
