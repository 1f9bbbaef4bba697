import type { JsonObject } from '../basics/json.ts';
import { isImpossible, possibleCall } from '../guarantees/possible-calls.ts';
import { judgeCall } from '../kernel/calls.ts';
import { expiryChoice } from '../kernel/deciders.ts';
import { guardsOf } from '../kernel/guards.ts';
import type { Caller, CallerInState, Policy } from '../kernel/policy.ts';
import { denialsOfTool, reachOfTool } from '../kernel/surface.ts';
import { checkName, type Milestone } from '../session/milestones.ts';
import { referencesIn } from '../workflow/references.ts';
import { type Hook, isApproved, isTerminal, labelOf, type State, type Transition } from '../workflow/spec.ts';
import type { World } from './model.ts';

/** One thing that happens on a route. `field` is the place in `workflow` that lets it. */
export interface RouteStep {
  kind:
    | 'trigger'
    | 'advance'
    | 'decision'
    | 'expiry'
    | 'on_error'
    | 'reset'
    | 'turn'
    | 'pass'
    | 'objection'
    | 'delegate'
    | 'return'
    | 'read'
    | 'call';
  workflow: string;
  /** Where the session is when it happens. */
  state: string;
  to?: string;
  /** The trigger, the hook, the choice's description or the tool. */
  name?: string;
  caller?: Caller;
  /** The hook that calls. */
  hook?: string;
  args?: JsonObject;
  variables?: JsonObject;
  field?: string;
  /** Why this step may turn out to be impossible. */
  doubt?: string;
}

/** A moment at which someone acts: a state's own agent, script, grader or person, or one of the hooks on the way. */
export interface Point {
  state: State;
  hook?: Hook;
  exits: Exit[];
}

export interface Exit {
  /** `entry` is the state in which the session's first turn opened. */
  to: Point | 'entry';
  step: RouteStep;
  milestone?: Milestone;
}

export interface Graph {
  starts: (Exit & { to: Point })[];
}

const ADVANCE = 'archmax_advance';

/**
 * Every way in which a session can move, when any hook may pass or not, any state may fail, and a model or script
 * takes whatever the kernel allows. A sub-workflow that a script calls ends where it would park.
 */
export function graphOf(world: World, policy: Policy, mayPark: boolean): Graph {
  const { slug: workflow, states, triggers } = policy.workflow;
  const isRoot = !policy.callers?.length;
  const works = new Map([...states].map(([slug, state]): [string, Point] => [slug, { state, exits: [] }]));

  /** Hooks that run in order in `state`, and lead to `next` when all pass. */
  function chain(
    state: State,
    hooks: [State, Hook][],
    next: Point,
    objected: (step: RouteStep) => Omit<Exit, 'milestone'>,
  ): Point {
    return hooks.reduceRight((to, [owner, hook]): Point => {
      const name = checkName({ ...hook, state: owner.slug, label: labelOf(hook) });
      const step = { workflow, state: state.slug, name, field: hook.field };
      const exits: Exit[] = [
        { to, step: { ...step, kind: 'pass' }, milestone: { kind: 'check', name, passed: true } },
        { ...objected({ ...step, kind: 'objection' }), milestone: { kind: 'check', name, passed: false } },
      ];
      return { state, hook, exits };
    }, next);
  }
  const hooksOf = (state: State, phase: Hook['phase']): [State, Hook][] => state[phase].map((hook) => [state, hook]);

  // Any way in but an advance runs the `before` hooks in the state itself. If one objects, the state has failed.
  const failures = new Map(
    [...states].map(([slug, state]): [string, Point] => [slug, { state: idle(state), exits: [] }]),
  );
  const gates = new Map(
    [...states].map(([slug, state]) => [
      slug,
      chain(state, hooksOf(state, 'before'), works.get(slug)!, (step) => ({ to: failures.get(slug)!, step })),
    ]),
  );
  const starts = [...triggers.values()]
    .filter(({ id }) => isRoot || id === 'manual')
    .map(({ id, entry, field }) => ({
      to: gates.get(entry)!,
      step: { kind: 'trigger' as const, workflow, state: entry, to: entry, name: id, field },
    }));

  for (const work of works.values()) {
    const { state, exits } = work;
    const { slug, kind, onError } = state;
    const here = { workflow, state: slug };
    const edges = state.transitions.filter(({ to }) => states.has(to));
    const along = ({ to, field, description }: Transition): Omit<RouteStep, 'kind'> => ({
      ...here,
      to,
      field,
      name: description,
    });
    const verdict = (passed: boolean): Milestone | undefined =>
      kind === 'code' || kind === 'grader' ? { kind: 'check', name: slug, passed } : undefined;
    const stay = (step: RouteStep): Exit => ({ to: work, step });

    const failed = failures.get(slug)!.exits;
    if (onError !== undefined && states.has(onError)) {
      const step: RouteStep = { ...here, kind: 'on_error', to: onError, field: `${state.field}.on_error` };
      failed.push({ to: gates.get(onError)!, step, milestone: verdict(false) });
      if (kind !== 'human' || edges.length === 0) exits.push(failed[0]!);
    }
    if (isRoot && state.before.length > 0) {
      const turn: Exit = { to: gates.get(slug)!, step: { ...here, kind: 'turn', to: slug } };
      exits.push(turn);
      failed.push(turn);
    }

    if (kind === 'human') {
      for (const edge of mayPark ? edges : []) {
        const milestone: Milestone = {
          kind: 'decision',
          state: slug,
          by: 'person',
          isApproval: edge.type === 'approve',
        };
        exits.push({ to: gates.get(edge.to)!, step: { ...along(edge), kind: 'decision' }, milestone });
      }
      const expiry = mayPark && edges[expiryChoice(world.decisions[`${workflow}.${slug}`] ?? {}, edges)];
      if (!expiry) continue;
      const milestone: Milestone = { kind: 'decision', state: slug, by: 'expiry', isApproval: false };
      exits.push({ to: gates.get(expiry.to)!, step: { ...along(expiry), kind: 'expiry' }, milestone });
      continue;
    }

    const at: CallerInState = { state: slug, caller: kind };
    for (const edge of edges) {
      const move = possibleAdvance(policy, at, edge.to);
      if (!move) continue;
      const hooks = [...hooksOf(state, 'after'), ...hooksOf(states.get(edge.to)!, 'before')];
      exits.push({
        to: chain(state, hooks, works.get(edge.to)!, stay),
        step: { ...along(edge), kind: 'advance', caller: kind, ...move },
        milestone: verdict(isApproved(state, edge.to)),
      });
    }
    const reset = possibleCall(policy, at, { tool: 'archmax_reset', args: [], field: '' });
    if (reset) {
      const { args, variables, doubt } = reset;
      exits.push({
        to: 'entry',
        step: { ...here, kind: 'reset', args, variables, doubt },
        milestone: { kind: 'reset' },
      });
    }
    if (!isTerminal(state)) continue;
    if (state.after.length > 0)
      exits.push({
        to: chain(state, hooksOf(state, 'after'), work, stay),
        step: { ...here, kind: 'advance', caller: kind },
      });
    // A code state that has finished has nothing to say to a follow-up, which so opens where its trigger says.
    if (kind === 'code' && isRoot)
      for (const { to, step } of starts)
        exits.push({ to, step: { ...step, ...here, kind: 'turn' }, milestone: verdict(false) });
  }
  return { starts };
}

/** A state at a moment when nobody can make a call in it. */
function idle(state: State): State {
  return { ...state, kind: 'human', evidence: [], approvers: [] };
}

/** `to` must be spelled exactly, so guards on it alone are decided by one question to the kernel. */
function possibleAdvance(policy: Policy, at: CallerInState, to: string): Pick<RouteStep, 'doubt'> | undefined {
  const args = { to, reason: 'x' };
  if (judgeCall(policy, { ...at, tool: ADVANCE, args, variables: {} }).kind === 'allow') return {};
  if (isImpossible(policy, at, { tool: ADVANCE, args: [{ name: 'to', globs: [to] }], field: '' })) return undefined;
  const denials = denialsOfTool(policy, at, ADVANCE).map(({ entry }) => entry);
  const isDecided = [...denials, ...(reachOfTool(policy, at, ADVANCE).entries ?? [])]
    .flatMap((entry) => guardsOf(policy.catalog, entry, ADVANCE))
    .every(({ argument, globs }) => argument === 'to' && globs.flatMap(referencesIn).length === 0);
  return isDecided ? undefined : { doubt: `a guard on '${ADVANCE}' depends on a variable or on another argument` };
}
