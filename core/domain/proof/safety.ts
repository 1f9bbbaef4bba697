import { canonicalJson, type JsonObject } from '../basics/json.ts';
import type { Condition } from '../guarantees/conditions.ts';
import { globOfMount, reachesOutside, type Subject } from '../guarantees/subjects.ts';
import { describeSubject } from '../guarantees/words.ts';
import { grantsAnywhere } from '../kernel/policy.ts';
import { connectionNamed, HTTP_TOOL } from '../resources/tool-names.ts';
import type { Workflow } from '../workflow/spec.ts';
import type { Point, RouteStep } from './graph.ts';
import type { World } from './model.ts';
import { approvalsOf, checksOf } from './prove.ts';
import { Search, targetOf } from './search.ts';

/** Something outside the session that a workflow can do, and what always comes before it. */
export interface Effect {
  subject: Subject;
  text: string;
  /** Where it can happen, be that in a hook or a sub-workflow. */
  states: string[];
  approvals: string[];
  checks: string[];
  /** A shortest way to it. */
  route: RouteStep[];
}

export function effectsOf(world: World, workflow: Workflow): Effect[] {
  const root = new Search(world, workflow);
  const points = pointsOf(root, { kind: 'never' });
  const tree = new Set([root]);
  for (const search of tree) {
    for (const point of pointsOf(search, { kind: 'never' }))
      for (const { child } of search.delegations(point)) tree.add(child);
  }
  const subjects = new Map(
    [...tree].flatMap(subjectsOf).map((subject) => [canonicalJson(subject as JsonObject), subject]),
  );
  // Each workflow of the tree must be asked about the tools that only another names, since its hooks need no grant.
  const search =
    tree.size === 1
      ? root
      : new Search(
          world,
          workflow,
          [...tree].flatMap(({ tools }) => tools),
        );
  const all = search === root ? points : pointsOf(search, { kind: 'never' });
  const effects = [...subjects.values()].flatMap((subject) => {
    const target = targetOf(world, subject);
    const sites = [...all].filter((point) => search.callAt(point, target));
    const states = [...new Set(sites.map(({ state }) => state.slug))];
    const effect: Effect | undefined = sites[0] && {
      subject,
      text: describeSubject(subject),
      states,
      approvals: [],
      checks: [],
      route: search.route(target)!,
    };
    return effect ? { effect, sites } : [];
  });

  const guardedBy = (condition: Condition): Effect[] => {
    const open = pointsOf(search, condition);
    return effects.flatMap(({ effect, sites }) => (sites.some((site) => open.has(site)) ? [] : effect));
  };
  // What stands on every route stands on the shortest.
  const passed = new Set(effects.flatMap(({ effect }) => effect.route.flatMap(({ state, name }) => [state, name])));
  for (const state of approvalsOf(workflow).filter((slug) => passed.has(slug)))
    for (const { approvals } of guardedBy({ kind: 'approval', state })) approvals.push(state);
  for (const name of checksOf(workflow).filter((check) => passed.has(check)))
    for (const { checks } of guardedBy({ kind: 'check', name })) checks.push(name);
  return effects.map(({ effect }) => effect);
}

/** Where a session can be while the condition is not met. */
export function pointsOf(search: Search, condition: Condition): Set<Point> {
  return new Set(search.visits(condition).flatMap(({ point, isMet }) => (isMet ? [] : [point])));
}

/** Between them, these cover every outside effect of one workflow. */
function subjectsOf(search: Search): Subject[] {
  const { catalog, workflow } = search.policy;
  const requests = grantsAnywhere(workflow, 'tools', HTTP_TOOL).flatMap(({ connection, args }): Subject[] => {
    if (connectionNamed(catalog, connection)) return [{ tool: HTTP_TOOL, connection }];
    const urls = args.find(({ name }) => name === 'url')?.globs ?? [];
    return urls.map((url) => ({ tool: HTTP_TOOL, ...(!url.includes('${{') && { args: { url: [url] } }) }));
  });
  const isCalledAsSuch = (name: string): boolean =>
    search.route({ calls: (tool) => (tool === name ? [{ tool, args: [], field: '' }] : []) }) !== undefined;
  const tools = search.tools.filter(
    (tool) => tool !== HTTP_TOOL && reachesOutside(tool) && (!tool.endsWith('*') || isCalledAsSuch(tool)),
  );
  const mounts = catalog.mounts.filter(({ writable }) => writable);
  return [
    ...tools.map((tool) => ({ tool })),
    ...requests,
    ...mounts.map((mount) => ({ writes: [globOfMount(mount)] })),
  ];
}
