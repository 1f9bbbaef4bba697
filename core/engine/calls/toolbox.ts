import { SignInNeeded } from '#core/adapters/oauth/account.ts';
import { FILE_TOOLS } from '#core/adapters/tools/files/definitions.ts';
import type { OutsideTool } from '#core/adapters/tools/tool.ts';
import type { Policy, CallerInState } from '#core/domain/kernel/policy.ts';
import { disclosedTools } from '#core/domain/kernel/surface.ts';
import {
  BUILT_IN_TOOLS,
  connectionOfOperation,
  delegationTarget,
  HTTP_TOOL,
  SEARCH_TOOL,
} from '#core/domain/resources/tool-names.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import { renderSignatureEntry, signatureJsonSchema } from '#core/domain/workflow/signature.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import { latestValidWorkflow } from '#core/workspace/catalog/workflows.ts';
import { checkMcpFile } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { RUNTIME_TOOLS } from './definitions.ts';
import { signInNeeded } from './errands.ts';
import { extensionTool } from './extensions.ts';
import { VERIFICATION_TOOLS, verificationTool } from './verification.ts';

const OWN_TOOLS = new Map([...FILE_TOOLS, ...RUNTIME_TOOLS, ...VERIFICATION_TOOLS].map((tool) => [tool.name, tool]));

/** The built-in tools and those that the workflow grants anywhere. No server needs to start for this. */
export function toolNamesOf(workflow: Workflow): string[] {
  const granted = [workflow, ...workflow.states.values()].flatMap(({ tools }) => tools.allow.map(({ tool }) => tool));
  // Until it is granted, `search` stays short for a server's tool of that name.
  return [...new Set([...BUILT_IN_TOOLS.filter((tool) => tool !== SEARCH_TOOL), ...granted])];
}

/** The tools that a case mocks or a recording answers. They exist whether or not anything here serves them. */
function standInNames(runner: Runner): string[] {
  const answered = [...(runner.root.session.rehearsal?.mocks ?? []), ...(recordingOf(runner)?.results ?? [])];
  return answered.map(({ tool }) => tool);
}

export const knownToolNames: (runner: Runner) => string[] = service((runner: Runner) => [
  ...new Set([...toolNamesOf(runner.workflow), ...standInNames(runner)]),
]);

/** The tools of an MCP server, which starts if it is not running. */
export async function serverTools(workspace: Workspace, server: string): Promise<OutsideTool[]> {
  const { mcpOf } = await import('#core/adapters/tools/mcp/servers.ts');
  return mcpOf(workspace).tools(server);
}

export async function findOutsideTool(runner: Runner, name: string): Promise<OutsideTool | undefined> {
  if (name === HTTP_TOOL) return (await import('#core/adapters/tools/http/request-tool.ts')).httpRequestTool;
  const extension = await extensionTool(runner, name);
  if (extension) return extension;
  const connection = connectionOfOperation(runner.catalog, name);
  if (connection) {
    const { findOperation } = await import('#core/adapters/tools/openapi/operations.ts');
    return findOperation(runner.workspace, connection.name, name);
  }
  if (name.includes('__') && runner.catalog.mcpServers.length === 0) checkMcpFile(runner.workspace);
  for (const server of runner.catalog.mcpServers.filter((server) => name.startsWith(`${server}__`))) {
    const tool = (await serverTools(runner.workspace, server)).find((tool) => tool.name === name);
    if (tool) return tool;
  }
  return verificationTool(runner, name);
}

/** The definition of a tool that needs no server. */
export function localDefinition(workspace: Workspace, name: string): ToolDefinition | undefined {
  const slug = delegationTarget(name);
  if (slug === undefined) return OWN_TOOLS.get(name);
  const target = latestValidWorkflow(workspace, slug);
  const { description, requires = [], returns = [] } = target?.triggers.get('manual') ?? {};
  const lines = [
    description?.trim(),
    `Runs the workflow "${target?.title ?? slug}" in a session of its own, and gives its closing message.`,
    returns.length > 0 && `It returns: ${returns.map(renderSignatureEntry).join('; ')}`,
  ];
  return { name, description: lines.filter(Boolean).join('\n'), inputSchema: signatureJsonSchema(requires) };
}

export function placeholderDefinition(name: string): ToolDefinition {
  return { name, description: name, inputSchema: { type: 'object', properties: {}, additionalProperties: true } };
}

/** What a model is offered in a state. A tool that is granted but that nothing serves is left out. */
export async function toolDefinitions(runner: Runner, policy: Policy, at: CallerInState): Promise<ToolDefinition[]> {
  const definitions: ToolDefinition[] = [];
  for (const name of disclosedTools(policy, at, knownToolNames(runner))) {
    const definition = localDefinition(runner.workspace, name) ?? (await outsideDefinition(runner, name));
    if (definition) definitions.push(definition);
  }
  return definitions;
}

async function outsideDefinition(runner: Runner, name: string): Promise<ToolDefinition | undefined> {
  if (recordingOf(runner)) return placeholderDefinition(name);
  const isMocked = standInNames(runner).includes(name);
  // A mocked tool works without its server, though the model is better served by the real description.
  const tool = await findOutsideTool(runner, name).catch((error: unknown) => {
    if (isMocked) return undefined;
    throw error instanceof SignInNeeded ? signInNeeded(runner, error.account) : error;
  });
  if (tool) return { name, description: tool.description, inputSchema: tool.inputSchema };
  return isMocked ? placeholderDefinition(name) : undefined;
}
