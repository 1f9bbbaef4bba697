import { fillSlots, resolveGlob } from '../resources/globs.ts';
import type { Connection } from '../resources/resources.ts';
import {
  AGENT_ONLY_TOOLS,
  CODE_AND_GRADER_TOOLS,
  CONTROL_TOOLS,
  DEFAULT_TOOLS,
  delegationTarget,
} from '../resources/tool-names.ts';
import {
  connectionOfOperation,
  HTTP_TOOL,
  isHttpTool,
  READING_TOOLS,
  SANDBOX_TOOLS,
  SEARCH_TOOL,
} from '../resources/tool-names.ts';
import { isTerminal, type ToolEntry } from '../workflow/spec.ts';
import type { Variables } from '../workflow/variables.ts';
import { boundEntry, guardsOf, isBare, isUsableGrant } from './guards.ts';
import { type Cause, type Denial, denialsOf, grantsAnywhere, hasRuntimeAuthority, type Policy } from './policy.ts';
import { type Refusal, refuse, refuseDenied, type CallerInState, stateOf } from './policy.ts';
import type { Reach } from './reach.ts';

/** The one tier of grants that decides a tool. With no `entries`, every call of it passes. */
export interface Tier extends Cause {
  kind: 'allow';
  entries?: readonly ToolEntry[];
  /** The state whose `allow` holds the entries; absent for `allow_always`. */
  state?: string;
}

/** The refusal of a tool that no workflow can have. */
export function refusalByName(tool: string): Refusal | undefined {
  if (tool === 'eval') return refuse('tool.eval', "'eval' is never available; code runs through 'archmax_eval'");
  if (tool === 'task')
    return refuse('tool.ungrantable', "'task' cannot be granted; delegate to a sub-workflow instead");
  return undefined;
}

/** The denials that name a tool, or `*`. Under contract 3, `*` leaves the way out of a state open. */
export function denialsOfTool(policy: Policy, at: CallerInState, tool: string): Denial<ToolEntry>[] {
  return denialsOf(policy, at, 'tools')
    .filter(
      ({ entry, workflow }) =>
        entry.tool === tool || (entry.tool === '*' && !(workflow.contract === 3 && tool === 'archmax_advance')),
    )
    .map((denial) => ({ ...denial, entry: boundEntry(policy.catalog, denial.entry, tool) }));
}

export function refuseDeniedTool(subject: string, at: CallerInState, denial: Denial<ToolEntry>): Refusal {
  return refuseDenied(denial.local ? 'tool.forbidden-here' : 'tool.forbidden', subject, at.state, denial);
}

/** How a caller comes by a tool in a state, denials aside. */
export function tierOf(policy: Policy, at: CallerInState, tool: string): Tier | Refusal {
  const { workflow } = policy;
  const state = stateOf(policy, at.state);
  if (!isOffered(at, tool)) return refuse('tool.not-allowed', `'${tool}' is never available to ${CALLERS[at.caller]}`);
  if (tool === 'archmax_advance' && isTerminal(state)) {
    return refuse('tool.not-allowed', `state '${at.state}' is terminal, so there is nowhere to advance to`, {
      workflow: workflow.slug,
      field: state.field,
    });
  }
  const tier = (entries: readonly ToolEntry[], reason: string, holder?: string): Tier | undefined => {
    const own = entries
      .filter((entry) => entry.tool === tool)
      .map((entry) => boundEntry(policy.catalog, entry))
      .filter(isUsableGrant);
    return (
      own[0] && { kind: 'allow', entries: own, state: holder, reason, workflow: workflow.slug, field: own[0].field }
    );
  };
  const ungranted = (holder: string): Refusal =>
    refuse('tool.not-allowed', `'${tool}' is not granted in ${holder}`, {
      workflow: workflow.slug,
      field: `${state.field}.tools.allow`,
    });

  if (hasRuntimeAuthority(at.caller)) {
    // The network, the index and other workflows are reached only where the workflow says so, even by a hook.
    const isHttp = isHttpTool(policy.catalog, tool);
    const bound = isHttp || tool === SEARCH_TOOL || delegationTarget(tool) !== undefined;
    const found = bound && tier(grantsAnywhere(workflow, 'tools', tool), 'the workflow grants it');
    if (bound && !found) return ungranted(`workflow '${workflow.slug}'`);
    return found && isHttp ? found : { kind: 'allow', reason: 'hooks need no grant' };
  }
  const local = tier(state.tools.allow, 'this state grants it', at.state);
  if (local) return local;
  if (isControl(tool)) return { kind: 'allow', reason: 'it is a control of the runtime' };
  const replaced = workflow.contract === 3 && workflow.tools.allowDeclared;
  if (DEFAULT_TOOLS.includes(tool) && !replaced) return { kind: 'allow', reason: 'every state has it by default' };
  return tier(workflow.tools.allow, 'the workflow grants it in every state') ?? ungranted(`state '${at.state}'`);
}

const CALLERS: Record<CallerInState['caller'], string> = {
  agent: 'the agent',
  script: 'a script',
  hook: 'a hook',
  rubric: 'a rubric',
  code: 'a code state',
  grader: 'a grader state',
};

function isControl(tool: string): boolean {
  return CONTROL_TOOLS.includes(tool) || CODE_AND_GRADER_TOOLS.includes(tool);
}

/** Whether any grant could give this kind of caller the tool. */
export function isOffered({ caller }: Pick<CallerInState, 'caller'>, tool: string): boolean {
  switch (caller) {
    case 'agent':
      return !CODE_AND_GRADER_TOOLS.includes(tool);
    case 'script':
    case 'hook':
      return !isControl(tool) && !SANDBOX_TOOLS.includes(tool);
    case 'rubric':
      return READING_TOOLS.includes(tool);
    case 'code':
      return !AGENT_ONLY_TOOLS.includes(tool);
    case 'grader':
      return !AGENT_ONLY_TOOLS.includes(tool) && tool !== 'archmax_add_message';
  }
}

/** Whether a caller has a tool at all in a state, and why. Guards may still refuse single calls. */
export function reachOfTool(policy: Policy, at: CallerInState, tool: string): Reach & Pick<Tier, 'entries'> {
  const denial = denialsOfTool(policy, at, tool).find(({ entry }) => isBare(entry));
  return refusalByName(tool) ?? (denial ? refuseDeniedTool(`'${tool}'`, at, denial) : tierOf(policy, at, tool));
}

/** Those of the tools that exist that a caller is shown in a state, in the order given. */
export function disclosedTools(policy: Policy, at: CallerInState, existing: readonly string[]): string[] {
  return existing.filter((tool) => reachOfTool(policy, at, tool).kind === 'allow');
}

export interface ConnectionReach {
  connection: Connection;
  reach: Reach;
  /** The tools that can use it in this state. */
  tools: string[];
  /** Whether every address below it is open. */
  isWhole: boolean;
}

/** What a state can do with each of the workspace's connections. */
export function connectionsOf(policy: Policy, at: CallerInState): ConnectionReach[] {
  const { catalog, workflow } = policy;
  const grants = [stateOf(policy, at.state), workflow].flatMap(({ tools }) => tools.allow);
  const requests = reachOfTool(policy, at, HTTP_TOOL).entries ?? [];
  const denials = denialsOf(policy, at, 'tools').filter(({ entry }) => entry.tool === HTTP_TOOL || entry.tool === '*');
  return (catalog.connections ?? []).map((connection) => {
    const { name, url } = connection;
    const own = denials.filter(({ entry }) => (entry.connection ?? name) === name);
    const closing = own.find(({ entry }) => isBare(entry));
    const open = grants.filter(({ tool, connection: over, field }) =>
      tool === HTTP_TOOL
        ? over === name && !closing && requests.some((entry) => entry.field === field)
        : connectionOfOperation(catalog, tool) === connection && reachOfTool(policy, at, tool).kind === 'allow',
    );
    const reach: Reach = open[0]
      ? { kind: 'allow', reason: `it reaches ${url}`, workflow: workflow.slug, field: open[0].field }
      : closing
        ? refuseDeniedTool(`'${name}'`, at, closing)
        : refuse('tool.not-allowed', `'${name}' is not granted in state '${at.state}'`);
    const isWhole = own.length === 0 && open.some((entry) => entry.tool === HTTP_TOOL && isBare(entry));
    return { connection, reach, tools: [...new Set(open.map(({ tool }) => tool))], isWhole };
  });
}

export interface ResolvedGuard {
  effect: 'allow' | 'forbid';
  /** A denial's may be `*`. */
  tool: string;
  /** All must hold. `paths` stands for every path argument. A reference that does not resolve is left as written. */
  conditions: { argument: string; globs: string[] }[];
}

/** The guards on the given tools, which should be the disclosed ones, with the variables put in: for the prompt. */
export function resolvedGuards(
  policy: Policy,
  at: CallerInState & { variables: Variables },
  tools: readonly string[],
): ResolvedGuard[] {
  const describe = (effect: ResolvedGuard['effect'], entry: ToolEntry, variables = at.variables): ResolvedGuard => ({
    effect,
    tool: entry.tool,
    conditions: guardsOf(policy.catalog, entry).map(({ argument = 'paths', kind, globs }) => ({
      argument,
      globs: globs.map((pattern) => {
        const glob = resolveGlob(pattern, variables, kind === 'path');
        return glob.ok ? fillSlots(glob.value) || '/' : pattern;
      }),
    })),
  });
  const grants = tools.flatMap((tool) => {
    const { entries = [] } = reachOfTool(policy, at, tool);
    return entries.some(isBare) ? [] : entries.map((entry) => describe('allow', entry));
  });
  const denials = denialsOf(policy, at, 'tools')
    .map((denial) => ({ ...denial, entry: boundEntry(policy.catalog, denial.entry) }))
    .filter(({ entry }) => !isBare(entry) && (entry.tool === '*' || tools.includes(entry.tool)))
    .map(({ entry, variables }) => describe('forbid', entry, variables));
  // The pinned and the latest version mostly say the same.
  const distinct = new Map(denials.map((guard) => [JSON.stringify([guard.tool, guard.conditions]), guard]));
  return [...grants, ...distinct.values()];
}
