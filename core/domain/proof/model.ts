import type { DecisionRule } from '../access/decision-rule.ts';
import { lettersOf, toolsNamedBy } from '../guarantees/hook-tools.ts';
import type { Policy } from '../kernel/policy.ts';
import type { Resources } from '../resources/resources.ts';
import { BUILT_IN_TOOLS, HOOK_TOOL_PREFIX } from '../resources/tool-names.ts';
import type { Workflow } from '../workflow/spec.ts';

/** All that a proof depends on. */
export interface World {
  catalog: Resources & { mcpServers: readonly string[]; limits: { delegationDepth: number } };
  /** A workflow, when it exists and loads. */
  workflow: (slug: string) => Workflow | undefined;
  /** The text of a script in a workflow's folder. */
  script: (slug: string, path: string) => string | undefined;
  /** By `workflow.state`. */
  decisions: Readonly<Record<string, DecisionRule | undefined>>;
}

export function policyIn({ catalog }: World, workflow: Workflow, callers: readonly Workflow[]): Policy {
  return { workflow, catalog, callers: callers.map((caller) => ({ workflow: caller, variables: {} })) };
}

/** The one call that a hook of a custom kind makes. */
export function toolOfKind(kind: string): string {
  return kind === 'verify' ? 'artifacts_verify' : HOOK_TOOL_PREFIX + kind;
}

/** The tools that a workflow's text knows of. A hook needs no grant, so `bank__*` stands for the rest of a server's. */
export function toolsOf({ catalog }: World, workflow: Workflow, named: readonly string[]): string[] {
  const entries = [workflow, ...workflow.states.values()].flatMap(({ tools }) => [...tools.allow, ...tools.forbid]);
  const hooks = [...workflow.states.values()].flatMap(({ before, after }) =>
    [...before, ...after].flatMap((hook) => (hook.kind === 'custom' ? toolOfKind(hook.name) : [])),
  );
  const written = [...entries.map(({ tool }) => tool), ...hooks, ...Object.keys(catalog.toolPaths), ...named];
  const rest = catalog.mcpServers.map((server) => `${server}__*`);
  return [...new Set([...BUILT_IN_TOOLS, ...written.filter((tool) => !tool.endsWith('*')), ...rest])];
}

/** Those of `tools` that a hook's script is given, and whether it names them. A missing script calls nothing. */
export function toolsOfScript(source: string = '', tools: readonly string[]): { tools: string[]; isNamed: boolean } {
  const names = toolsNamedBy(source);
  if (!names) return { tools: [...tools], isNamed: false };
  const others = [...names.difference(new Set(tools.map(lettersOf)))];
  const isGiven = (tool: string): boolean =>
    tool.endsWith('*')
      ? others.some((name) => name.startsWith(lettersOf(tool.slice(0, -1))))
      : names.has(lettersOf(tool));
  return { tools: tools.filter(isGiven), isNamed: true };
}
