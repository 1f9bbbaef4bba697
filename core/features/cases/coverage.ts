import type { CaseResult, Covered } from '#core/domain/experiments/case-results.ts';
import { targetsOf, type Workflow } from '#core/domain/workflow/spec.ts';
import type { TraceStep } from './trace.ts';

export function coveredBy(steps: readonly TraceStep[]): Covered {
  const moves = steps.filter((step) => step.kind === 'move').filter(({ child }) => child === '');
  return {
    states: [...new Set(moves.map(({ state }) => state))],
    edges: [...new Set(moves.flatMap(({ from, state }) => (from === undefined ? [] : `${from}>${state}`)))],
  };
}

/** All of a workflow's states and edges, `on_error` routes included, and those that no passing case reached. */
export function coverageOf(workflow: Workflow, results: readonly CaseResult[]): { all: Covered; uncovered: Covered } {
  const edges = [...workflow.states.values()].flatMap((state) => targetsOf(state).map((to) => `${state.slug}>${to}`));
  const all: Covered = { states: [...workflow.states.keys()], edges: [...new Set(edges)] };
  const passed = results.filter(({ verdict }) => verdict.status === 'passed');
  const missed = (part: keyof Covered): string[] => {
    const reached = new Set(passed.flatMap(({ covered }) => covered?.[part] ?? []));
    return all[part].filter((key) => !reached.has(key));
  };
  return { all, uncovered: { states: missed('states'), edges: missed('edges') } };
}
