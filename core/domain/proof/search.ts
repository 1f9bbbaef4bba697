import { getOrMake } from '../basics/maps.ts';
import { type Condition, isMetAfter, isMetAtFirst } from '../guarantees/conditions.ts';
import { areApart, exampleOf } from '../guarantees/glob-sets.ts';
import { isHiddenFromSearch, possibleCall, type PossibleCall } from '../guarantees/possible-calls.ts';
import { coveredCalls, readingCalls, SEARCHING_TOOLS, type Subject } from '../guarantees/subjects.ts';
import { isVisible } from '../kernel/calls.ts';
import type { Caller, CallerInState, Policy } from '../kernel/policy.ts';
import {
  connectionOfOperation,
  DELEGATION_PREFIX,
  delegationTarget,
  HTTP_TOOL,
  READING_TOOLS,
} from '../resources/tool-names.ts';
import { labelOf, type ToolEntry, type Workflow } from '../workflow/spec.ts';
import { type Graph, graphOf, type Point, type RouteStep } from './graph.ts';
import { policyIn, toolOfKind, toolsOf, toolsOfScript, type World } from './model.ts';

/** The calls that are looked for. */
export interface Target {
  /** Those of one tool. */
  calls: (tool: string) => ToolEntry[];
  /** Set when the calls are reads of this glob. */
  read?: string;
  /** An operation's connection, over which `http_request` can do what the operation does. */
  connection?: string;
}

/** A point, with what the session remembers there, and the last steps of a shortest way to it. */
interface Visit {
  point: Point;
  isMet: boolean;
  entry: Point;
  steps: RouteStep[];
  length: number;
  previous?: Visit;
}

/** Who can call at a point, and which tools they are given. */
interface Actor {
  at: CallerInState;
  tools: readonly string[];
  doubt?: string;
}

/** What is known of one target: its calls by tool, and the steps to one at each point, or in the whole workflow. */
interface Memo {
  calls: [string, ToolEntry[]][];
  found: Map<Point | Search, RouteStep[] | undefined>;
}

const NEVER: Condition = { kind: 'never' };
const CHANGING_METHODS = ['POST', 'PUT', 'PATCH', 'DELETE'];

export function targetOf({ catalog }: World, subject: Subject): Target {
  const connection = subject.tool && connectionOfOperation(catalog, subject.tool)?.name;
  return { calls: (tool) => coveredCalls(catalog, subject, tool), connection };
}

function readTarget({ catalog }: World, glob: string): Target {
  return { calls: (tool) => readingCalls(catalog, glob, tool), read: glob };
}

function stepsTo(visit: Visit): RouteStep[] {
  const parts: RouteStep[][] = [];
  for (let at: Visit | undefined = visit; at; at = at.previous) parts.push(at.steps);
  return parts.reverse().flat();
}

export function isCertain(steps: readonly RouteStep[]): boolean {
  return steps.every(({ doubt }) => !doubt);
}

/** A route that is sure to work before one that may not, and then the shorter. */
function better(one: RouteStep[] | undefined, other: RouteStep[] | undefined): RouteStep[] | undefined {
  if (!one || !other) return one ?? other;
  if (isCertain(one) !== isCertain(other)) return isCertain(one) ? one : other;
  return other.length < one.length ? other : one;
}

/** The search of one workflow, as called by `callers`. It keeps what it has worked out. */
export class Search {
  readonly world: World;
  readonly policy: Policy;
  readonly tools: readonly string[];
  readonly #callees: readonly string[];
  readonly #chain: readonly Workflow[];
  readonly #mayPark: boolean;
  readonly #named: readonly string[];
  readonly #graph: Graph;
  readonly #children = new Map<string, Search | undefined>();
  readonly #actors = new Map<Point, Actor[]>();
  readonly #delegations = new Map<Point, { step: RouteStep; child: Search }[]>();
  readonly #memos = new Map<Target, Memo>();

  /** `named` are tools that the workflow's text may not mention. */
  constructor(
    world: World,
    workflow: Workflow,
    named: readonly string[] = [],
    callers: readonly Workflow[] = [],
    mayPark: boolean = true,
  ) {
    this.world = world;
    this.policy = policyIn(world, workflow, callers);
    this.tools = toolsOf(world, workflow, named);
    this.#callees = this.tools.flatMap((tool) => delegationTarget(tool) ?? []);
    this.#chain = [...callers, workflow];
    this.#mayPark = mayPark;
    this.#named = named;
    this.#graph = graphOf(world, this.policy, mayPark);
  }

  /** The shortest route to one of the calls that is made while `condition` is not met, if there may be one. */
  route(target: Target, condition: Condition = NEVER): RouteStep[] | undefined {
    const shortest = (isSure: boolean): RouteStep[] | undefined => {
      let best: RouteStep[] | undefined;
      for (const visit of this.visits(condition, isSure)) {
        if (best && visit.length >= best.length) break;
        const last = visit.isMet ? undefined : this.callAt(visit.point, target);
        if (last && (!isSure || isCertain(last)) && (!best || visit.length + last.length < best.length))
          best = [...stepsTo(visit), ...last];
      }
      return best;
    };
    const route = shortest(false);
    return route && !isCertain(route) ? (shortest(true) ?? route) : route;
  }

  /** All that a session can come to, nearest first. With `isSure`, only by steps that are beyond doubt. */
  *visits(condition: Condition, isSure: boolean = false): Generator<Visit> {
    const reads = condition.kind === 'unread' ? condition.globs.map((glob) => readTarget(this.world, glob)) : [];
    const { starts } = this.#graph;
    const byLength: Visit[][] = [];
    const add = (visit: Visit): void => {
      if (!isSure || isCertain(visit.steps)) (byLength[visit.length] ??= []).push(visit);
    };
    for (const { to, step } of starts)
      add({ point: to, isMet: isMetAtFirst(condition), entry: to, steps: [step], length: 1 });

    const seen = new Map<Point | undefined, Set<Point>[]>();
    for (const visits of byLength) {
      for (const previous of visits ?? []) {
        const { point, isMet, entry, length } = previous;
        // Only what was read outlasts a reset. In any other search, a reset leads to where the search began.
        const key = reads.length > 0 ? entry : undefined;
        const known = getOrMake(seen, key, () => [new Set<Point>(), new Set<Point>()])[Number(isMet)]!;
        if (known.has(point)) continue;
        known.add(point);
        yield previous;

        for (const { to, step, milestone } of point.exits) {
          const now = milestone ? isMetAfter(condition, isMet, milestone) : isMet;
          const steps = [to === 'entry' ? { ...step, to: entry.state.slug } : step];
          add({ point: to === 'entry' ? entry : to, isMet: now, entry, steps, length: length + 1, previous });
        }
        const steps = isMet ? reads.map((read) => this.callAt(point, read)).reduce(better, undefined) : undefined;
        if (steps) add({ point, isMet: false, entry, steps, length: length + steps.length, previous });
      }
    }
  }

  /** The steps by which one of the calls can be made at a point: the call itself, or a way to it in a sub-workflow. */
  callAt(point: Point, target: Target): RouteStep[] | undefined {
    return getOrMake(this.#memoOf(target).found, point, () => {
      let best: RouteStep[] | undefined;
      for (const steps of this.#waysAt(point, target)) {
        best = better(best, steps);
        if (best?.length === 1 && isCertain(best)) break;
      }
      return best;
    });
  }

  *#waysAt(point: Point, target: Target): Generator<RouteStep[] | undefined> {
    const { read, connection } = target;
    for (const [tool, entries] of this.#memoOf(target).calls) {
      const step = this.#call(point, tool, entries, read);
      if (step) yield [step];
    }
    if (connection) yield this.#sideDoor(point, connection);
    for (const { step, child } of this.delegations(point)) {
      const steps = child.#asChild(target);
      const back: RouteStep[] = read ? [{ kind: 'return', workflow: step.workflow, state: step.state }] : [];
      if (steps) yield [step, ...steps, ...back];
      if (read && child.#takesFileOf(read))
        yield [{ ...step, kind: 'read', args: undefined, doubt: `it can be handed a file of ${read}` }];
    }
  }

  /** The sub-workflows that can be started at a point. */
  delegations(point: Point): { step: RouteStep; child: Search }[] {
    return getOrMake(this.#delegations, point, () =>
      this.#callees.flatMap((slug) => {
        const tool = DELEGATION_PREFIX + slug;
        const step = this.#call(point, tool, [{ tool, args: [], field: '' }]);
        const child = step && this.#child(slug, this.#mayPark && step.caller === 'agent');
        return child ? { step: { ...step, kind: 'delegate' as const }, child } : [];
      }),
    );
  }

  #memoOf(target: Target): Memo {
    return getOrMake(this.#memos, target, () => {
      const all = this.tools.map((tool): [string, ToolEntry[]] => [tool, target.calls(tool)]);
      return { calls: all.filter(([, entries]) => entries.length > 0), found: new Map() };
    });
  }

  #child(slug: string, mayPark: boolean): Search | undefined {
    return getOrMake(this.#children, `${slug} ${mayPark}`, () => {
      const chain = this.#chain;
      const isRefused =
        chain.some((caller) => caller.slug === slug) || chain.length > this.world.catalog.limits.delegationDepth;
      const workflow = isRefused ? undefined : this.world.workflow(slug);
      if (!workflow?.triggers.has('manual')) return undefined;
      return new Search(this.world, workflow, this.#named, chain, mayPark);
    });
  }

  /** A sub-workflow's own people and checks are nothing to its caller's guarantees. */
  #asChild(target: Target): RouteStep[] | undefined {
    return getOrMake(this.#memoOf(target).found, this, () => better(this.route(target), this.#returnedFile(target)));
  }

  /** A sub-workflow can return, as a `file`, whatever its hooks could read. */
  #returnedFile({ read }: Target): RouteStep[] | undefined {
    const { slug: workflow, triggers } = this.policy.workflow;
    const { entry: state, returns } = triggers.get('manual')!;
    const file = returns.find(({ type }) => type === 'file');
    if (!read || !file) return undefined;
    const [entry] = readingCalls(this.world.catalog, read, 'read_file');
    if (!possibleCall(this.policy, { state, caller: 'hook' }, entry!)) return undefined;
    const doubt = `the file that it returns as '${file.name}' could be one of ${read}`;
    return [{ kind: 'read', workflow, state, name: 'a returned file', field: file.field, doubt }];
  }

  /** A file in `scratchpad/` can be handed to a sub-workflow even by a state that has no `read_file`. */
  #takesFileOf(glob: string): boolean {
    const { requires } = this.policy.workflow.triggers.get('manual')!;
    return requires.some(({ type }) => type === 'file') && !areApart('scratchpad/**', glob, 'path');
  }

  #sideDoor(point: Point, connection: string): RouteStep[] | undefined {
    const subject = { tool: HTTP_TOOL, connection, args: { method: CHANGING_METHODS } };
    const step = this.#call(point, HTTP_TOOL, coveredCalls(this.world.catalog, subject, HTTP_TOOL));
    return step && [{ ...step, doubt: `a request over '${connection}' may do what the operation does` }];
  }

  #call(point: Point, tool: string, entries: ToolEntry[], read?: string): RouteStep | undefined {
    const { policy } = this;
    for (const { at, tools, doubt } of getOrMake(this.#actors, point, () => this.#findActors(point))) {
      if (!tools.includes(tool)) continue;
      const isSearch = read !== undefined && SEARCHING_TOOLS.includes(tool);
      const calls = entries.flatMap((entry): PossibleCall | [] => possibleCall(policy, at, entry) ?? []);
      const call = calls.find((one) => !one.doubt) ?? calls[0];
      if (!call || (isSearch && isHiddenFromSearch(policy, at, tool, read))) continue;
      const { hook, state } = point;
      const isUnseen =
        isSearch && !isVisible(policy, { ...at, tool, variables: call.variables ?? {} }, exampleOf(read));
      const hasChoice = hook && hook.kind !== 'rubric' && entries.some(({ args, paths }) => paths || args.length > 0);
      return {
        kind: read ? 'read' : 'call',
        workflow: policy.workflow.slug,
        state: at.state,
        name: tool,
        caller: at.caller,
        hook: hook && labelOf(hook),
        args: call.args,
        variables: call.variables,
        field: call.field ?? hook?.field ?? state.field,
        doubt:
          call.doubt ??
          doubt ??
          (hasChoice ? `the hook chooses the arguments of '${tool}'` : undefined) ??
          (isUnseen ? `what '${tool}' shows depends on the grants of 'read_file'` : undefined),
      };
    }
    return undefined;
  }

  #findActors({ state, hook }: Point): Actor[] {
    const as = (caller: Caller, tools = this.tools): Actor => ({ at: { state: state.slug, caller }, tools });
    if (!hook)
      return state.kind === 'human' ? [] : state.kind === 'agent' ? [as('agent'), as('script')] : [as(state.kind)];
    if (hook.kind === 'rubric') return [as('rubric', READING_TOOLS)];
    if (hook.kind === 'custom') return [as('hook', [toolOfKind(hook.name)])];
    const { tools, isNamed } = toolsOfScript(this.world.script(this.policy.workflow.slug, hook.script), this.tools);
    const doubt = `a hook needs no grant, and ${hook.script} does not call its tools by name alone`;
    return [{ ...as('hook', tools), ...(!isNamed && { doubt }) }];
  }
}
