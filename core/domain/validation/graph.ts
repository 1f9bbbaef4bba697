import { getOrMake, reachable } from '../basics/maps.ts';
import { type Finding, warning } from '../workflow/diagnostics.ts';
import { isTerminal, targetsOf, type Workflow } from '../workflow/spec.ts';

/** States that no session can enter, and states from which none can end. `on_error` counts as an edge. */
export function* graphFindings({ states, triggers }: Workflow): Generator<Finding> {
  const all = [...states.values()];
  const forward = new Map(all.map((state) => [state.slug, targetsOf(state)]));
  const backward = new Map<string, string[]>();
  for (const [from, targets] of forward) for (const to of targets) getOrMake(backward, to, () => []).push(from);
  const entries = triggers.values().map(({ entry }) => entry);
  const ends = all.filter(isTerminal).map(({ slug }) => slug);
  const [entered, ending] = [reachable(forward, entries), reachable(backward, ends)];
  if (ending.size === 0) yield warning('states', 'Every state has a transition, so the workflow has no end.');
  for (const { slug, field } of all) {
    if (!entered.has(slug)) yield warning(field, `State "${slug}" is unreachable: no trigger leads to it.`);
    else if (ending.size > 0 && !ending.has(slug)) yield warning(field, `No end can be reached from state "${slug}".`);
  }
}
