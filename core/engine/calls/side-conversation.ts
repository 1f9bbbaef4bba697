import type { AssistantMessage, Message, ToolDefinition } from '#core/domain/session/model.ts';
import { resultOf } from '#core/domain/session/transcript.ts';
import { askAside } from '../conversation/replies.ts';
import type { Intent } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { toolDefinitions } from './toolbox.ts';

export interface SideConversation {
  key: string;
  caller: 'rubric' | 'grader';
  model?: string;
  system: string;
  opening: string;
  maxCalls: number;
  intent?: Intent;
  /** A tool that is not run: calling it is the answer. */
  answerTool?: ToolDefinition;
}

/**
 * A model loop apart from the agent's, whose calls pass the same gate. Gives the reply that ended it: one with no
 * call, one that calls `answerTool`, or one that decided. Gives nothing when `maxCalls` ran out first.
 */
export async function converse(runner: Runner, conversation: SideConversation): Promise<AssistantMessage | undefined> {
  const { caller, model, system, intent, answerTool } = conversation;
  const offered = await toolDefinitions(runner, await runner.refresh(), { state: runner.session.state, caller });
  const tools = answerTool ? [...offered, answerTool] : offered;
  const { promptCache } = runner.workflow.settings;
  const messages: Message[] = [{ role: 'user', text: conversation.opening }];

  for (let turn = 0; turn < conversation.maxCalls; turn++) {
    runner.signal.throwIfAborted();
    const key = `${conversation.key}/${turn}`;
    const reply = await askAside(runner, {
      purpose: caller,
      key,
      model,
      request: { system, tools, messages, promptCache },
    });
    const calls = reply.toolCalls ?? [];
    if (calls.length === 0 || calls.some(({ name }) => name === answerTool?.name)) return reply;
    messages.push(reply);
    for (const [index, call] of calls.entries()) {
      const { name: tool, args, malformedArgs } = call;
      const result = await runner.engine.call(runner, {
        key: `${key}.${index}`,
        caller,
        tool,
        args,
        malformedArgs,
        intent,
      });
      if (intent?.decision) return reply;
      messages.push(resultOf(call, result.text, result.status !== 'ok', result.images));
    }
  }
  return undefined;
}
