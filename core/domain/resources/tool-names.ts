import type { Connection, PathAccess, Resources } from './resources.ts';

export type PathArguments = Readonly<Record<string, PathAccess>>;

const BUILT_IN_PATHS = new Map<string, PathArguments>([
  ['ls', { path: 'list' }],
  ['read_file', { file_path: 'read' }],
  ['write_file', { file_path: 'write' }],
  ['edit_file', { file_path: 'write' }],
  ['copy_file', { source: 'read', destination: 'write' }],
  ['move_file', { source: 'remove', destination: 'write' }],
  ['remove_file', { file_path: 'remove' }],
  ['glob', { path: 'search' }],
  ['grep', { path: 'search' }],
  ['archmax_run', { file_path: 'execute' }],
]);

/** The twelve that every state has, unless a contract 3 workflow declares `tools.allow_always`. */
export const DEFAULT_TOOLS: readonly string[] = [...BUILT_IN_PATHS.keys(), 'write_todos', 'archmax_eval'];

/** The agent's controls. */
export const CONTROL_TOOLS: readonly string[] = [
  'archmax_advance',
  'archmax_reset',
  'archmax_wait',
  'archmax_raise',
  'archmax_get_variables',
  'archmax_set_variables',
];

/** The controls of code and grader states that the agent lacks. Only a code state has `archmax_add_message`. */
export const CODE_AND_GRADER_TOOLS: readonly string[] = ['archmax_get_history', 'archmax_add_message'];

export const SANDBOX_TOOLS: readonly string[] = ['archmax_eval', 'archmax_run'];

/** What a code or grader state never has. */
export const AGENT_ONLY_TOOLS: readonly string[] = ['write_todos', ...SANDBOX_TOOLS, 'archmax_wait', 'archmax_reset'];

/** All that a rubric has. */
export const READING_TOOLS: readonly string[] = ['ls', 'read_file', 'glob', 'grep'];

export const CHANGING_TOOLS: readonly string[] = ['write_file', 'edit_file', 'copy_file', 'move_file', 'remove_file'];

export const HTTP_TOOL = 'http_request';

export const SEARCH_TOOL = 'search';

/** Built in, but closed until a workflow grants them. */
const GRANTABLE_TOOLS: readonly string[] = [HTTP_TOOL, SEARCH_TOOL, 'artifacts_status', 'artifacts_verify'];

export const BUILT_IN_TOOLS: readonly string[] = [
  ...DEFAULT_TOOLS,
  ...CONTROL_TOOLS,
  ...CODE_AND_GRADER_TOOLS,
  ...GRANTABLE_TOOLS,
];

/** A hook of a custom kind is a call to the tool of this prefix and its kind. */
export const HOOK_TOOL_PREFIX = 'archmax_hook_';

export const DELEGATION_PREFIX = 'archmax_workflow_';

/** The slug of the workflow that a tool delegates to, if it is such a tool. */
export function delegationTarget(tool: string): string | undefined {
  return tool.startsWith(DELEGATION_PREFIX) ? tool.slice(DELEGATION_PREFIX.length) : undefined;
}

const HTTP_PATHS: PathArguments = { body_file: 'read', 'files.*': 'read', save_to: 'write' };

export function pathArgumentsOf(catalog: Pick<Resources, 'toolPaths' | 'connections'>, tool: string): PathArguments {
  if (tool === SEARCH_TOOL) return { path: 'search' };
  if (isHttpTool(catalog, tool)) return HTTP_PATHS;
  return BUILT_IN_PATHS.get(tool) ?? (Object.hasOwn(catalog.toolPaths, tool) ? catalog.toolPaths[tool]! : {});
}

/** `http_request`, or an operation of a connection. */
export function isHttpTool(catalog: Pick<Resources, 'connections'>, tool: string): boolean {
  return tool === HTTP_TOOL || connectionOfOperation(catalog, tool) !== undefined;
}

export function connectionOfOperation(catalog: Pick<Resources, 'connections'>, tool: string): Connection | undefined {
  return catalog.connections?.find(({ name, hasOperations }) => hasOperations && tool.startsWith(`${name}__`));
}

export function connectionNamed({ connections }: Resources, name: unknown): Connection | undefined {
  return connections?.find((connection) => connection.name === name);
}

/** Whether a connection or an MCP server can have this name, which begins those of its tools. */
export function canOwnTools(name: string): boolean {
  return /^[\w-]+$/.test(name) && !/__|^archmax_/.test(`${name}_`);
}

export const TOOL_OWNER_RULE = 'Use letters, digits, "-" and single "_" inside, and not "archmax".';

export function connectionArgumentOf({ toolConnections = {} }: Resources, tool: string): string | undefined {
  return Object.hasOwn(toolConnections, tool) ? toolConnections[tool] : undefined;
}

/** An argument's own name: three file tools take `path` in place of `file_path`. */
export function canonicalArgument(tool: string, name: string): string {
  return name === 'path' && ['read_file', 'write_file', 'edit_file'].includes(tool) ? 'file_path' : name;
}

/** `send` resolves to `mail__send` when that is the only tool with the suffix. Any other name stays as it is. */
export function resolveToolName(name: string, existing: readonly string[]): string {
  if (existing.includes(name)) return name;
  const matches = existing.filter((tool) => tool.endsWith(`__${name}`));
  return matches.length === 1 ? matches[0]! : name;
}
