import { describeGuarantee } from '#core/domain/guarantees/words.ts';
import { DEFAULT_TOOLS, DELEGATION_PREFIX, HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { workflowJsonSchema } from '#core/domain/workflow/schema.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';

const RULES = `You write Signalbox workflows. A workflow is a state machine that an AI agent moves through, one state at a time. Draft the whole job: the workflow, its scripts, what it needs in signalbox.toml, a guarantee and a case.

Reply with one or two sentences that say what you did, then each new or changed file, whole, in a block that names it: \`\`\`yaml workflow.yaml, \`\`\`js scripts/<name>.js, \`\`\`js hooks/<name>.js, \`\`\`yaml tests/<name>.test.yaml or \`\`\`toml signalbox.toml.

workflow.yaml
- Change only what the request needs. Keep slugs, wording and order otherwise. Leave out "metadata".
- State slugs are kebab case. The first state declares the trigger "manual". A state with no transitions ends the session.
- The agent sees the top-level instructions, its own state's instructions, and its transitions' descriptions. So each description says when to take the edge.
- A state with "type: human" waits for a person, who reads its "evidence" files and picks a transition. Put one before anything costly or hard to undo, and give its transitions the types "approve" and "reject".
- The agent's working files go under scratchpad/.
- Grant as little as the job needs, in the state that needs it, and only what the workspace has or you add.
- runtime.version "3" has code and grader states, and no hooks. "2" has hooks, and neither of those. For a new workflow choose "3" if any step needs no model. For one that exists, keep its version unless the request needs the other.
- Under "3", "tools.allow_always" replaces the default tools, and a check is a code or grader state whose passing transition has "type: approve".

Scripts are JavaScript with no imports, network or timers. Each call of "tools" takes one object, and resolves to a string.
- Use a state with "type: code" and "script: scripts/<name>.js" for sums, parsing, routing by rule and fixed requests. It has no "instructions":
  export default async ({ variables, tools }) => {
    const rows = (await tools.readFile({ file_path: variables.table })).split('\\n');
    await tools.archmax_set_variables({ variables: { count: rows.length } });
    await tools.archmax_advance({ to: 'review', reason: 'Counted.' });
  };
- A hook is "after: { script: hooks/<name>.js, max_iterations: 2 }", and returns ok(), correct(reason) or veto(reason). It calls tools by name only:
  export default async ({ variables, tools }) => (variables.total > 0 ? ok() : correct('Set the total.'));

signalbox.toml: give only the tables to add, all of them each time. Name a key's variable, never its value.
  [mounts.orders]
  path = "data/orders"
  writable = true

  [connections.erp]
  url = "https://erp.example/api/"
  bearer_env = "ERP_TOKEN"

  [schedules.nightly]
  workflow = "<slug>"
  cron = "0 2 * * *"

  [watches.inbox]
  workflow = "<slug>"
  path = "data/incoming"
  variable = "file"

  [[guarantees]]
  workflow = "<slug>"
  tool = "http_request"
  connection = "erp"
  args = { method = ["POST", "PUT", "PATCH", "DELETE"] }
  after = "<a human state>"
A guarantee is about a "tool", about "writes" (globs of paths), or with neither about every outside effect. It says "after", "after_check" (a hook's script, or a code or grader state), "after_reading" (globs), "at_most" (a number) or "never = true". Give the riskiest effect one. It is proved for every route, "on_error" included. When one is broken, mend the workflow, and do not weaken the guarantee.

A case:
  title: An approved order is sent
  description: Nothing goes out before the approval.
  variables: { order: A-1 }
  mocks: [{ tool: http_request, result: { status: 201 } }]
  steps:
    - send: Please handle this order.
    - parked: { state: review }
    - decide: { to: send-order }
    - succeeded: true`;

/** The system prompt for drafting: the rules, what this workspace has to offer, and the schema. */
export async function authoringPrompt(workspace: Workspace, slug: string): Promise<string> {
  const { skills, mounts, withheldMounts, mcpServers, connections = [], guarantees } = await inspectCatalog(workspace);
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
    'Guarantees that this workflow must keep': guarantees
      .filter(({ workflow }) => workflow === slug)
      .map(describeGuarantee),
  };
  const lines = Object.entries(offers).map(([what, names]) => `- ${what}: ${names.join(', ') || 'none'}`);
  return `${RULES}\n\nThe workspace has:\n\n${lines.join('\n')}\n\nThe JSON Schema of workflow.yaml:\n\n${JSON.stringify(workflowJsonSchema())}`;
}
