import { didYouMean } from '../basics/suggest.ts';
import { conditionsOf } from '../guarantees/conditions.ts';
import type { Guarantee } from '../guarantees/table.ts';
import { BUILT_IN_TOOLS, connectionNamed, HTTP_TOOL, resolveToolName } from '../resources/tool-names.ts';
import { checkName } from '../session/milestones.ts';
import { listOf } from '../workflow/diagnostics.ts';
import { labelOf, type State, type Workflow } from '../workflow/spec.ts';
import type { RouteStep } from './graph.ts';
import type { World } from './model.ts';
import { isCertain, Search, targetOf } from './search.ts';

/** `key` is the key of the guarantee that a `message` is about. */
export type Proof =
  | { status: 'holds'; key?: keyof Guarantee; message?: string }
  /** A broken one has a route that the kernel allows step by step. One that is not proved has a step in doubt. */
  | { status: 'broken' | 'not-proved'; route: RouteStep[] }
  | { status: 'invalid'; key: keyof Guarantee; message: string };

/** Decides, for any model and any input, whether the workflow by itself keeps each guarantee. The kernel counts `at_most`. */
export function prove(world: World, workflow: Workflow, guarantees: readonly Guarantee[]): Proof[] {
  if (guarantees.length === 0) return [];
  const search = new Search(
    world,
    workflow,
    guarantees.flatMap(({ tool }) => tool ?? []),
  );
  return guarantees.map((guarantee) => misnamed(world, workflow, guarantee) ?? proveOne(search, guarantee));
}

function proveOne(search: Search, guarantee: Guarantee): Proof {
  const target = targetOf(search.world, guarantee);
  const routes = conditionsOf(guarantee)
    .map((condition) => search.route(target, condition))
    .filter((route) => route !== undefined)
    .sort((a, b) => a.length - b.length);
  const broken = routes.find(isCertain);
  if (broken) return { status: 'broken', route: broken };
  if (routes[0]) return { status: 'not-proved', route: routes[0] };

  // A misspelt name would be proved of nothing.
  const { tool = '', never } = guarantee;
  const known = grantedTools(search.policy.workflow);
  const isUnknown = tool !== '' && !tool.endsWith('*') && !known.includes(tool);
  const whole = resolveToolName(tool, known);
  if (whole !== tool) return { status: 'invalid', key: 'tool', message: `Give the tool's whole name, "${whole}".` };
  const hint = isUnknown ? didYouMean(tool, known) : '';
  const isDoubtful = !never || hint !== '' || (isUnknown && !tool.includes('__'));
  if (!isDoubtful || search.route(target)) return { status: 'holds' };
  return {
    status: 'holds',
    key: tool ? 'tool' : 'workflow',
    message: `Nothing in the workflow can make such a call.${hint}`,
  };
}

function grantedTools({ tools, states }: Workflow): string[] {
  const lists = [tools, ...[...states.values()].map((state) => state.tools)];
  return [...new Set([...lists.flatMap(({ allow }) => allow.map(({ tool }) => tool)), ...BUILT_IN_TOOLS])];
}

function canApprove({ transitions }: State): boolean {
  return transitions.some(({ type }) => type === 'approve');
}

/** The human states that `after` can name. */
export function approvalsOf({ states }: Workflow): string[] {
  return [...states.values()].filter((state) => state.kind === 'human' && canApprove(state)).map(({ slug }) => slug);
}

/** What `after_check` can name: hooks, and code and grader states with an `approve` edge. */
export function checksOf({ states }: Workflow): string[] {
  const names = [...states.values()].flatMap((state) => [
    ...[...state.before, ...state.after].map((hook) => checkName({ ...hook, state: state.slug, label: labelOf(hook) })),
    ...((state.kind === 'code' || state.kind === 'grader') && canApprove(state) ? [state.slug] : []),
  ]);
  return [...new Set(names)];
}

function misnamed({ catalog }: World, workflow: Workflow, guarantee: Guarantee): Proof | undefined {
  const { tool, connection, after, after_check: check } = guarantee;
  const invalid = (key: 'connection' | 'after' | 'after_check', message: string, names: string[]): Proof => ({
    status: 'invalid',
    key,
    message:
      message + (didYouMean(String(guarantee[key]), names) || (names[0] ? ` Choose ${listOf(names, 'or')}.` : '')),
  });
  if (after !== undefined && !approvalsOf(workflow).includes(after))
    return invalid(
      'after',
      `"${after}" is not a human state with a transition of type "approve".`,
      approvalsOf(workflow),
    );
  if (check !== undefined && !checksOf(workflow).includes(check)) {
    const message = `"${check}" is neither a hook nor a code or grader state with a transition of type "approve".`;
    return invalid('after_check', message, checksOf(workflow));
  }
  if (tool === HTTP_TOOL && connection !== undefined && !connectionNamed(catalog, connection))
    return invalid(
      'connection',
      `There is no connection "${connection}".`,
      catalog.connections?.map(({ name }) => name) ?? [],
    );
  return undefined;
}
