import { resolveGlob } from '../resources/globs.ts';
import { normalisePath, pathFormIssue, zoneOf } from '../resources/paths.ts';
import { quoted } from '../workflow/diagnostics.ts';
import { referencesIn, variableOf } from '../workflow/references.ts';
import type { Transition } from '../workflow/spec.ts';
import type { Variables } from '../workflow/variables.ts';
import { guardsOf } from './guards.ts';
import { type Policy, type Refusal, refuse, stateOf } from './policy.ts';

const MAX_EVIDENCE = 20;

export interface Move {
  state: string;
  to: string;
  variables: Variables;
  evidence?: readonly string[];
}

/** `evidence` is normalised and free of repeats. */
export type MoveVerdict = { kind: 'allow'; transition: Transition; evidence: string[] } | Refusal;

/** May the session advance along this edge? Hooks come after this, and denials of `archmax_advance` before it. */
export function judgeMove(policy: Policy, { state: slug, to, variables, evidence = [] }: Move): MoveVerdict {
  const { workflow } = policy;
  const state = stateOf(policy, slug);
  const problem = evidenceIssue(policy, to, evidence);
  if (problem) return refuse('transition.evidence', problem);

  const unset = state.requires.filter((name) => !Object.hasOwn(variables, name));
  if (unset.length > 0 && state.kind !== 'human') {
    return refuse('transition.requires', `state '${slug}' requires ${quoted(unset)} to be set before it is left`, {
      workflow: workflow.slug,
      field: `${state.field}.requires`,
    });
  }
  const transition = state.transitions.find((edge) => edge.to === to);
  if (transition)
    return { kind: 'allow', transition, evidence: [...new Set(evidence.map((path) => normalisePath(path)!))] };
  const targets = [...new Set(state.transitions.map((edge) => edge.to))];
  const choice = targets.length > 0 ? `valid targets: ${quoted(targets)}` : 'it is terminal';
  return refuse('transition.no-edge', `state '${slug}' has no transition to '${to}'; ${choice}`, {
    workflow: workflow.slug,
    field: `${state.field}.transitions`,
  });
}

/**
 * Why the spec refuses an `archmax_set_variables` call, if it does: another state owns a name through `locks`, an
 * owned name would be locked, or under contract 3 a value would leave a path guard without a segment.
 */
export function variableWriteIssue(
  { workflow, catalog }: Policy,
  { state, values, lock = false }: { state: string; values: Variables; lock?: boolean },
): string | undefined {
  const names = Object.keys(values);
  for (const { slug, locks } of workflow.states.values()) {
    const name = locks.find((owned) => Object.hasOwn(values, owned));
    if (name !== undefined && slug !== state) return `only state '${slug}' may write '${name}'`;
    if (name !== undefined && lock) return `'${name}' belongs to state '${slug}' and cannot be locked`;
  }
  if (workflow.contract !== 3) return undefined;
  for (const { tools } of [workflow, ...workflow.states.values()]) {
    const guards = [...tools.allow, ...tools.forbid].flatMap((entry) => guardsOf(catalog, entry));
    for (const segment of guards.flatMap(({ kind, globs }) =>
      kind === 'path' ? globs.flatMap((glob) => glob.split('/')) : [],
    )) {
      const [reference] = referencesIn(segment);
      if (!reference || !names.includes(variableOf(reference))) continue;
      if (resolveGlob(segment, values, false).ok && !resolveGlob(segment, values, true).ok) {
        return `'${reference.path}' is part of a path guard, so it must name a file or folder`;
      }
    }
  }
  return undefined;
}

function evidenceIssue({ workflow }: Policy, to: string, evidence: readonly string[]): string | undefined {
  if (evidence.length === 0) return undefined;
  // An unknown target is better reported as a missing edge.
  if ((workflow.states.get(to)?.kind ?? 'human') !== 'human')
    return `evidence goes only to a human state, and '${to}' is not one`;
  if (evidence.length > MAX_EVIDENCE) return `evidence holds at most ${MAX_EVIDENCE} paths`;
  return evidence.map(evidencePathIssue).find(Boolean);
}

export function evidencePathIssue(written: string): string | undefined {
  const path = normalisePath(written);
  if (path === undefined) return `the evidence path '${written}' leads out of the workspace`;
  if (path.trim() === '') return 'an evidence path is empty';
  const issue = zoneOf(path) === 'internal' ? "is in an area that is the runtime's own" : pathFormIssue(written);
  return issue && `the evidence path ${JSON.stringify(written)} ${issue}`;
}
