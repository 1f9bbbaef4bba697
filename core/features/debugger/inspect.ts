import { journalOf } from '#core/adapters/journal/open.ts';
import { readBlobText, readSession } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { disclosedTools } from '#core/domain/kernel/surface.ts';
import type { EventOf, PromptRecord } from '#core/domain/session/events.ts';
import { fold } from '#core/domain/session/fold.ts';
import type { AssistantMessage, Message, ModelRequest } from '#core/domain/session/model.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import { requestMessages } from '#core/domain/session/transcript.ts';
import { localDefinition, placeholderDefinition, toolNamesOf } from '#core/engine/calls/toolbox.ts';
import { chainTo } from '#core/engine/inputs/answers.ts';
import { currentEvidence } from '#core/engine/inputs/decide.ts';
import { idleRunner } from '#core/engine/inputs/idle-runner.ts';
import { statePrompt } from '#core/engine/prompt/state.ts';
import { systemPrompt } from '#core/engine/prompt/system.ts';
import { sourcesOf } from '#core/engine/session/sources.ts';
import { catalogOf, inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow, workflowParserOf } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The request behind an entry, rebuilt from the journal: one that holds a reply, or a park for a person's reply. */
export async function requestAt(
  workspace: Workspace,
  id: string,
  seq: number,
): Promise<{ request: ModelRequest; reply?: AssistantMessage }> {
  const entries = await journalOf(workspace).entries(id, { upTo: seq });
  const events = entries.pop()?.events ?? [];
  const replied = events.find((event) => event.type === 'model.replied');
  const park = events.find((event) => event.type === 'park.opened')?.park;
  const key = replied?.key ?? (park && 'key' in park ? park.key : undefined);
  const asked = entries.flatMap((entry) => entry.events).filter((event) => event.type === 'model.asked');
  const aside = asked.findLast((event) => event.key === key);
  const session = fold(id, entries);
  const [prompt, messages]: [PromptRecord | undefined, readonly Message[]] = aside
    ? [aside.prompt, messagesOf(aside, asked)]
    : [session.prompt, requestMessages(session)];
  if (!prompt || !(replied ?? park))
    throw new SignalboxError('no-request', `Step ${seq} of session ${id} is not a model call.`);
  const text = (hash: string): Promise<string> => readBlobText(workspace, hash);
  const { system, volatile, tools, promptCache } = prompt;
  return {
    request: {
      system: await text(system),
      volatile: volatile && (await text(volatile)),
      tools: JSON.parse(await text(tools)),
      promptCache,
      messages,
    },
    reply: replied?.message,
  };
}

/** All the messages of a side conversation's call. Each call stores those that it adds to the one that it follows. */
function messagesOf(call: EventOf<'model.asked'>, asked: readonly EventOf<'model.asked'>[]): Message[] {
  const before = asked.slice(0, asked.indexOf(call));
  const followed = before.findLast(({ key }) => key === call.follows);
  return [...(followed ? messagesOf(followed, before) : []), ...call.messages];
}

/** What the agent would be sent on entering a state, before any message. An MCP tool appears by its name alone. */
export async function previewPrompt(
  workspace: Workspace,
  slug: string,
  state: string,
  text?: string,
): Promise<Omit<ModelRequest, 'messages'>> {
  const parse = workflowParserOf(workspace);

  const source = text ?? loadWorkflow(workspace, slug).text;
  const workflow = parse(source, slug).draft;
  if (!workflow?.states.has(state))
    throw new SignalboxError('unknown-state', `Workflow '${slug}' has no state '${state}'.`);
  const policy = { workflow, catalog: await inspectCatalog(workspace) };
  const names = disclosedTools(policy, { state, caller: 'agent' }, toolNamesOf(workflow));
  const trigger = workflow.states.get(state)?.triggers[0] ?? workflow.triggers.keys().next().value ?? 'manual';
  const { httpRequestTool: http } = await import('#core/adapters/tools/http/request-tool.ts');
  const tools = names.map(
    (name) => localDefinition(workspace, name) ?? (name === http.name ? http : placeholderDefinition(name)),
  );
  return {
    system: systemPrompt(sourcesOf(workspace, workflow, source), policy.catalog.mounts, false),
    volatile: statePrompt({ policy, state, tools: names, variables: { trigger }, trigger, nowMs: Date.now() }),
    tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  };
}

/** The evidence of a session's pending request as it is now, with the content of each file that was read from disk. */
export async function pendingEvidence(
  workspace: Workspace,
  id: string,
  request: string,
): Promise<(Evidence & { content?: Uint8Array })[]> {
  const session = await readSession(workspace, id);
  const park = [session.park, ...session.otherParks].find((open) => open?.id === request);
  if (!park) return [];
  const root = await idleRunner(workspace, session, await catalogOf(workspace));
  const { leaf } = await chainTo(root, park);
  const { evidence: all = [], blobs } = await currentEvidence(leaf, park);
  return all.map((evidence) => {
    const content = evidence.hash && blobs?.get(evidence.hash);
    return typeof content === 'object' ? { ...evidence, content } : evidence;
  });
}
