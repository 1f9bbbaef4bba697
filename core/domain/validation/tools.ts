import { distance } from 'fastest-levenshtein';
import { boundEntry, isBare, isUsableGrant } from '../kernel/guards.ts';
import { isOffered, refusalByName } from '../kernel/surface.ts';
import { BUILT_IN_TOOLS, CONTROL_TOOLS, DEFAULT_TOOLS, delegationTarget, HTTP_TOOL } from '../resources/tool-names.ts';
import { fitsEveryContract } from '../workflow/contract.ts';
import { error, type Finding, listOf, suggesting, warning } from '../workflow/diagnostics.ts';
import { isTerminal, type State, type ToolEntry, type Workflow } from '../workflow/spec.ts';
import type { ValidationContext } from './context.ts';
import { toolField } from './names.ts';

/** What the names in the `tools` lists give away. Their guards are checked in `guards.ts`. */
export function* toolFindings(workflow: Workflow, { catalog }: ValidationContext): Generator<Finding> {
  const states = [...workflow.states.values()];
  const connections = catalog.connections?.map(({ name }) => name) ?? [];
  const described = catalog.connections?.filter(({ hasOperations }) => hasOperations) ?? [];
  const owners = [...catalog.mcpServers, ...described.map(({ name }) => name)];
  for (const state of [undefined, ...states]) {
    const { allow, forbid } = (state ?? workflow).tools;
    const denials = (state ? [...workflow.tools.forbid, ...forbid] : forbid).filter(isBare);
    for (const entry of allow) yield* grantFindings(boundEntry(catalog, entry), denials, state);
    for (const entry of [...allow, ...forbid])
      yield* [...unknownTool(entry, owners), ...unknownConnection(entry, connections)];
    yield* cancelledGuards(workflow, state);
    const moves = state ? state.kind !== 'human' && !isTerminal(state) : !states.every(isTerminal);
    for (const entry of moves && workflow.contract !== 3 ? forbid : []) {
      if (isBare(entry) && ['*', 'archmax_advance'].includes(entry.tool)) {
        yield error(
          entry.field,
          `This denies "archmax_advance", so no session could leave ${state ? `"${state.slug}"` : 'its start state'}.`,
        );
      }
    }
  }
  yield* alwaysFindings(workflow, states);
}

function* grantFindings(entry: ToolEntry, denials: readonly ToolEntry[], state?: State): Generator<Finding> {
  const { tool, field } = entry;
  const denial = denials.find((other) => other.tool === tool || other.tool === '*');
  const never = refusalByName(tool);
  if (never) yield error(field, `${never.reason}.`);
  else if (denial)
    yield error(field, `"${tool}" is granted here but denied by ${denial.field}, and a denial always wins.`);
  else if (!isUsableGrant(entry)) {
    yield error(
      field,
      `This grant permits nothing: name a connection of signalbox.toml, or say which URLs, as in { tool: ${tool}, args: { url: ["https://api.example.com/**"] } }.`,
    );
  } else if (state && state.kind !== 'human' && !isOffered({ caller: state.kind }, tool)) {
    yield error(field, `"${tool}" is never available in a state of type ${state.kind}.`);
  }
}

/** Any one grant lets a call through, and a state's grants of a tool take the place of the workflow's. */
function* cancelledGuards(workflow: Workflow, state?: State): Generator<Finding> {
  const { allow } = (state ?? workflow).tools;
  const guarded = [...allow, ...(state ? workflow.tools.allow : [])].filter((entry) => !isBare(entry));
  for (const { tool, field } of allow.filter((entry) => isBare(entry) && isUsableGrant(entry))) {
    const cancelled = guarded.find((other) => other.tool === tool);
    if (cancelled)
      yield warning(field, `This grants "${tool}" with no guard, which cancels the guard of ${cancelled.field}.`);
  }
}

function unknownConnection({ tool, connection, field }: ToolEntry, connections: readonly string[]): Finding[] {
  if (tool !== HTTP_TOOL || connection === undefined || connections.includes(connection)) return [];
  const finding = warning(`${field}.connection`, `signalbox.toml declares no connection "${connection}".`);
  return [suggesting(finding, connection, connections)];
}

// Any other name may be a tool that cases mock, or that another host supplies.
function* unknownTool(entry: ToolEntry, servers: readonly string[]): Generator<Finding> {
  const { tool, field } = entry;
  if (BUILT_IN_TOOLS.includes(tool) || delegationTarget(tool) !== undefined) return;
  if (tool.includes('__')) {
    if (servers.length === 0 || servers.some((server) => tool.startsWith(`${server}__`))) return;
    yield warning(
      field,
      `"${tool}" belongs to no server in .mcp.json, and to no connection with a description. Tools come from ${listOf(servers)}.`,
    );
  } else if (
    tool.startsWith('archmax_') ||
    BUILT_IN_TOOLS.some((name) => distance(name, tool) <= Math.min(2, name.length / 4))
  ) {
    yield suggesting(warning(toolField(entry), `There is no built-in tool "${tool}".`), tool, BUILT_IN_TOOLS);
  }
}

function* alwaysFindings(workflow: Workflow, states: readonly State[]): Generator<Finding> {
  const { contract, pinned, tools } = workflow;
  for (const entry of tools.allow) {
    if (!CONTROL_TOOLS.includes(entry.tool) && (contract === 3 || !DEFAULT_TOOLS.includes(entry.tool))) continue;
    const effect = isBare(entry)
      ? 'this entry is redundant'
      : "this guard is not enforced. Narrow it in a state's tools.allow";
    yield warning(entry.field, `"${entry.tool}" is always on, so ${effect}.`);
  }
  if (!tools.allowDeclared) return;
  const grants = [workflow, ...states].flatMap((level) => level.tools.allow);
  if (contract === 3 && !grants.some(({ tool }) => DEFAULT_TOOLS.includes(tool))) {
    yield warning(
      'tools.allow_always',
      'Under contract 3 this list replaces the default tools, and no state is left with any of them.',
    );
  }
  const differing = DEFAULT_TOOLS.filter((name) => !tools.allow.some((entry) => entry.tool === name && isBare(entry)));
  if (!pinned && differing.length > 0 && fitsEveryContract(workflow.document)) {
    const version = contract === 3 ? '3' : '2';
    const message = `Contracts 1 and 2 add this list to the default tools; contract 3 replaces them with it. The file is read as contract ${contract}. Pin the one you mean in runtime.version.`;
    yield {
      ...warning('tools.allow_always', message),
      fix: { kind: 'set-value', title: `Pin contract ${version}`, path: ['runtime', 'version'], value: version },
    };
  }
}
