import { type Finding, warning } from '../workflow/diagnostics.ts';
import { isTerminal, type Workflow } from '../workflow/spec.ts';

/** States that no session can enter, and states from which none can end. `on_error` counts as an edge. */
export function* graphFindings({ states, triggers }: Workflow): Generator<Finding> {
  const all = [...states.values()];
  const edges = all.flatMap(({ slug, transitions, onError }) =>
    [...transitions.map(({ to }) => to), ...(onError === undefined ? [] : [onError])].map((to) => ({ from: slug, to })),
  );
  const entered = closure(
    [...triggers.values()].map(({ entry }) => entry),
    edges,
    'from',
    'to',
  );
  const ending = closure(
    all.filter(isTerminal).map(({ slug }) => slug),
    edges,
    'to',
    'from',
  );
  if (ending.size === 0) yield warning('states', 'Every state has a transition, so the workflow has no end.');
  for (const { slug, field } of all) {
    if (!entered.has(slug)) yield warning(field, `State "${slug}" is unreachable: no trigger leads to it.`);
    else if (ending.size > 0 && !ending.has(slug)) yield warning(field, `No end can be reached from state "${slug}".`);
  }
}

type End = 'from' | 'to';

function closure(seeds: string[], edges: Record<End, string>[], tail: End, head: End): Set<string> {
  const leaving = Map.groupBy(edges, (edge) => edge[tail]);
  const reached = new Set(seeds);
  // A set's iterator also visits what is added on the way.
  for (const slug of reached) for (const edge of leaving.get(slug) ?? []) reached.add(edge[head]);
  return reached;
}
