import { DEFAULT_TOOLS, DELEGATION_PREFIX, HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { workflowJsonSchema } from '#core/domain/workflow/schema.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { listDocuments } from '#core/workspace/documents/files.ts';

const RULES = `You write workflow.yaml files. A workflow is a state machine that an AI agent moves through, one state at a time.

Reply with one or two sentences that say what you did, then the whole file in one \`\`\`yaml block.

- Change only what the request needs. Keep slugs, wording and order otherwise. Leave out "metadata", and leave "runtime" as it is.
- State slugs are kebab case. The first state declares the trigger "manual". A state with no transitions ends the session.
- The agent sees the top-level instructions, its own state's instructions, and its transitions' descriptions. So each description says when to take the edge.
- A state with "type: human" waits for a person, who reads its "evidence" files and picks a transition. Put one before anything costly or hard to undo.
- The agent's working files go under scratchpad/.
- Grant as little as the job needs, in the state that needs it, and only what the workspace has.
- You cannot create scripts. To check the agent's work under contract 1 or 2, use an "after" hook with a "rubric".`;

/** The system prompt for drafting: the rules, what this workspace has to offer, and the schema. */
export async function authoringPrompt(workspace: Workspace, slug: string): Promise<string> {
  const { skills, mounts, withheldMounts, mcpServers, connections = [] } = await inspectCatalog(workspace);
  const files = await listDocuments(workspace, `workflows/${slug}`);
  const offers = {
    'Tools that every state has': DEFAULT_TOOLS,
    'Tools that need a grant with a guard on args.url': [HTTP_TOOL],
    'Connections, granted as { tool: http_request, connection: <name> }': connections.map(
      ({ name, url }) => `${name} (${url})`,
    ),
    'Other workflows, as tools': workflowSlugs(workspace).flatMap((other) =>
      other === slug ? [] : DELEGATION_PREFIX + other,
    ),
    'MCP servers, whose tools are named <server>__<tool>': mcpServers,
    Skills: skills.map((skill) => `${skill.slug} (${skill.description})`),
    'Mounts that need a grant': [...mounts, ...withheldMounts]
      .filter(({ governed }) => governed)
      .map(({ name }) => name),
    'Scripts of this workflow': files
      .filter((path) => /\.m?js$/.test(path))
      .map((path) => path.slice(workflowFile(slug, '').length)),
  };
  const lines = Object.entries(offers).map(([what, names]) => `- ${what}: ${names.join(', ') || 'none'}`);
  return `${RULES}\n\nThe workspace has:\n\n${lines.join('\n')}\n\nThe file's JSON Schema:\n\n${JSON.stringify(workflowJsonSchema())}`;
}
