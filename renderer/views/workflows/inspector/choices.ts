import { CODE_AND_GRADER_TOOLS, BUILT_IN_TOOLS, DELEGATION_PREFIX } from '#core/domain/resources/tool-names.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import type { Catalog } from '#core/workspace/catalog/catalog.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';

export interface Choice {
  value: string;
  label?: string;
  description?: string;
}

const BUILT_IN_ABOUT: Readonly<Record<string, string>> = {
  ls: 'List a folder',
  read_file: 'Read a file',
  write_file: 'Write a file',
  edit_file: 'Change part of a file',
  copy_file: 'Copy a file',
  move_file: 'Move a file',
  remove_file: 'Delete a file',
  glob: 'Find files by name',
  grep: 'Search in files',
  write_todos: 'Keep a to-do list',
  archmax_eval: 'Run code in the sandbox',
  archmax_run: "Run a skill's script",
  archmax_advance: 'Move to the next state',
  archmax_reset: 'Go back to the start',
  archmax_wait: 'Wait for an event or a time',
  archmax_raise: 'End the session as failed',
  archmax_get_variables: 'Read variables',
  archmax_set_variables: 'Set variables',
  http_request: 'Call a web address',
  search: 'Search files and documents by their words',
  artifacts_status: 'See which Artifacts are verified',
  artifacts_verify: 'Verify Artifacts',
};

export function stateOptions({ states }: Workflow): Choice[] {
  return [...states.values()].map(({ slug, title }) => ({ value: slug, label: title, description: title && slug }));
}

interface Choices {
  catalog: Catalog | undefined;
  tools: Choice[];
  /** Each is named by its connection, and described by its address. */
  connections: Choice[];
  skills: Choice[];
  mounts: Choice[];
}

/** What the workspace has to offer. Asking starts no MCP server, so one that has never run lists no tools. */
export function useChoices({ slug }: Workflow): Choices {
  const catalog = useQuery('workflows.catalog', {}, { topics: ['files', 'workspaces'] }).data;
  const workflows = useQuery('workflows.list', {}, { topics: ['files'] }).data ?? [];
  const servers = useQuery('mcp.list', {}, { topics: ['mcp', 'files', 'workspaces'] }).data?.servers ?? [];
  const isDescribed = catalog?.connections?.some(({ hasOperations }) => hasOperations) ?? false;
  const apis =
    useQuery('connections.list', {}, { topics: ['files', 'workspaces'], enabled: isDescribed }).data?.connections ?? [];
  const builtIn = (names: readonly string[]): Choice[] =>
    names.map((value) => ({ value, description: BUILT_IN_ABOUT[value] }));
  const callable = workflows.filter((other) => other.slug !== slug && other.triggers.some(({ id }) => id === 'manual'));
  return {
    catalog,
    tools: [
      ...[...servers, ...apis].flatMap(({ tools }) =>
        tools.map(({ name, description }) => ({ value: name, description: description.slice(0, 90) })),
      ),
      ...callable.map((other) => ({
        value: DELEGATION_PREFIX + other.slug,
        description: `Run the workflow ${other.title ?? other.slug}`,
      })),
      ...builtIn(BUILT_IN_TOOLS.filter((name) => !CODE_AND_GRADER_TOOLS.includes(name))),
    ],
    connections: catalog?.connections?.map(({ name, url }) => ({ value: name, description: url })) ?? [],
    skills:
      catalog?.skills.map(({ slug: value, description }) => ({ value, description: description.slice(0, 90) })) ?? [],
    mounts: [...(catalog?.mounts ?? []), ...(catalog?.withheldMounts ?? [])].map(({ name, writable, governed }) => ({
      value: name,
      description: `${writable ? 'Writable' : 'Read-only'}, ${governed ? 'closed until granted' : 'open to every state'}`,
    })),
  };
}
