import { basename } from 'node:path/posix';
import { journalOf } from '#core/adapters/journal/open.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { FileVersion, ReplySource } from '#core/domain/session/events.ts';
import { repliesLeft } from '#core/domain/session/recording.ts';
import { type Session, valuesOf } from '#core/domain/session/session.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { type Firing, openingState, triggerOf } from '#core/engine/session/firing.ts';
import { playedRecording } from '#core/engine/session/recordings.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** What a session was started with. */
export interface Inputs {
  trigger: string;
  message: string;
  variables: JsonObject;
  /** The files that were attached, by variable. */
  files: Record<string, FileVersion & { name: string }>;
  replies: ReplySource;
}

/** The inputs of the latest session of a workflow that a person started in the app. */
export async function lastInputs(workspace: Workspace, workflow: string): Promise<Inputs | undefined> {
  const id = await journalOf(workspace).lastStartedInApp(workflow);
  if (id === undefined) return undefined;

  const events = (await journalOf(workspace).entries(id, { upTo: 1 }))[0]?.events ?? [];
  const { trigger: _trigger, ...variables } = events.find((event) => event.type === 'variables.set')?.values ?? {};
  const attached = events.filter((event) => event.type === 'file.changed');
  const files = Object.entries(variables).flatMap(([variable, value]) => {
    const { path = '', content } = attached.find(({ path }) => path === value) ?? {};
    return content ? [[variable, { ...content, name: basename(path) }] as const] : [];
  });
  return {
    trigger: events.find((event) => event.type === 'turn.opened')?.trigger ?? 'manual',
    message: events.find((event) => event.type === 'message.added')?.text ?? '',
    variables,
    files: Object.fromEntries(files),
    replies: events.find((event) => event.type === 'session.created')?.replies ?? { kind: 'provider' },
  };
}

/** The firing of a chat message to a finished session. Each turn must supply what its trigger requires, so it does again. */
export async function followUpOf(
  workspace: Workspace,
  id: string,
  message: string,
): Promise<Firing & { workflow: string }> {
  const session = await readSession(workspace, id);
  const { triggers } = loadWorkflow(workspace, session.workflow).workflow;
  const trigger = chatTrigger(session, triggers);
  const required = triggers.get(trigger)?.requires.map(({ name }) => name) ?? [];
  const variables = Object.entries(valuesOf(session)).filter(([name]) => name !== 'trigger' && required.includes(name));
  return { workflow: session.workflow, trigger, message, variables: Object.fromEntries(variables) };
}

function chatTrigger(session: Session, triggers: Workflow['triggers']): string {
  return triggers.has('manual') ? 'manual' : session.turn.trigger;
}

/** Whether a follow-up could only fail, because the session plays a recording that ends where it stands. */
export async function isRecordingOver(workspace: Workspace, id: string): Promise<boolean> {
  const session = await readSession(workspace, id);
  const recording = (await playedRecording(workspace, session))?.();
  if (!recording) return false;
  const { workflow } = loadWorkflow(workspace, session.workflow);
  const state = openingState(session, workflow, triggerOf(workflow, chatTrigger(session, workflow.triggers)));
  const hasReply = (slug: string): boolean => repliesLeft(recording, session, 'agent', slug).length > 0;
  if (workflow.states.get(state)?.kind === 'agent') return !hasReply(state);
  // A script or a person goes first, and may lead to any of the agents.
  const agents = [...workflow.states.values()].filter(({ kind }) => kind === 'agent');
  return agents.length > 0 && !agents.some(({ slug }) => hasReply(slug));
}
