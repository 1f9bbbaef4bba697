import { resolveBackend } from '#core/adapters/models/resolve.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Message } from '#core/domain/session/model.ts';
import { workspaceBudgetOf } from '#core/engine/conversation/budget.ts';
import { awakeTimeout } from '#core/platform/awake.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { TokenUsage } from '../execution/outcome.ts';
import { projectToVerify } from '../fingerprint/read-project.ts';
import { evalScope } from '../project/scope.ts';
import { appendEvents, type Conversation } from './conversation.ts';
import { Dialogue, type DialogueEntry } from './dialogue.ts';
import { FOLLOW_UP_RULES } from './prompt.ts';
import { scratchContext } from './scratch.ts';
import { Toolbox } from './toolbox.ts';

/**
 * Puts a question to the model that made a review, with fresh budgets and the eval's tools as they are now.
 * The exchange joins the conversation once it is complete. The verdict is never touched.
 */
export async function askFollowUp(
  workspace: Workspace,
  conversation: Conversation,
  question: string,
): Promise<{ answer: string; usage: TokenUsage }> {
  const { profile, evalId, entries } = conversation;
  if (!entries.some(({ type }) => type === 'outcome')) {
    throw new SignalboxError('review-unfinished', 'That review has not finished, so it takes no questions.');
  }
  const project = await projectToVerify(workspace);
  workspace.requireTrust('ask a question of a review');
  const evaluation = project.evals.get(evalId);
  const deadline = awakeTimeout(profile.timeoutMs);
  const signal = AbortSignal.any([workspace.closing, deadline]);
  await using context = scratchContext(
    workspace,
    project,
    evaluation ? evalScope(project, evaluation) : new Map(),
    signal,
  );
  const toolbox = new Toolbox(workspace.core, context);
  const turns: DialogueEntry[] = [];
  const dialogue = new Dialogue({
    model: resolveBackend(workspace, profile.backend, profile.model),
    profile,
    system: `${conversation.system}\n\n${FOLLOW_UP_RULES}`,
    history: withEveryResult(entries.flatMap((entry) => (entry.type === 'message' ? entry.message : []))),
    toolbox,
    signal,
    redact: redactorOf(workspace),
    budget: workspaceBudgetOf(workspace),
    onTurn: (turn) => turns.push(turn),
  });
  try {
    await toolbox.recover();
    const answer = await dialogue.ask(question);
    appendEvents(workspace, conversation, ...turns.map((turn) => ({ type: 'message' as const, ...turn })));
    return { answer: redactorOf(workspace)(answer), usage: dialogue.usage };
  } catch (error) {
    if (!deadline.aborted) throw error;
    throw new SignalboxError('timeout', `No answer came within the eval's timeout_ms of ${profile.timeoutMs}.`);
  } finally {
    await toolbox.close();
  }
}

/** A review that was cut short leaves calls unanswered, which providers refuse. */
function withEveryResult(messages: Message[]): Message[] {
  const answered = new Set(messages.flatMap((message) => (message.role === 'tool' ? message.callId : [])));
  return messages.flatMap((message) => {
    const open = message.role === 'assistant' ? (message.toolCalls?.filter(({ id }) => !answered.has(id)) ?? []) : [];
    const text = 'The review ended before this call finished.';
    return [message, ...open.map(({ id, name }): Message => ({ role: 'tool', callId: id, name, text, isError: true }))];
  });
}
