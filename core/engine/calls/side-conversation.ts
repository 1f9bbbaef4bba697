import { clearOlderHalf } from '#core/domain/session/clearing.ts';
import { converse } from '#core/domain/session/conversation.ts';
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
 * A conversation apart from the agent's, whose calls pass the same gate. Gives the reply that ended it: one with no
 * call, one that calls `answerTool`, or one that decided. Gives nothing when `maxCalls` ran out first.
 */
export async function converseAside(
  runner: Runner,
  conversation: SideConversation,
): Promise<AssistantMessage | undefined> {
  const { caller, model, system, intent, answerTool } = conversation;
  const offered = await toolDefinitions(runner, await runner.refresh(), { state: runner.session.state, caller });
  const tools = answerTool ? [...offered, answerTool] : offered;
  const { promptCache } = runner.workflow.settings;
  const messages: Message[] = [{ role: 'user', text: conversation.opening }];
  let turn = 0;
  let key = '';
  /** The last call that this process put in the journal, while the messages still begin as they did then. */
  let follows: { key: string; messages: number } | undefined;

  const reply = await converse({
    repliesLeft: conversation.maxCalls,
    makeRoom(wasRefused) {
      if (wasRefused) follows = undefined;
      return wasRefused && clearOlderHalf(messages);
    },
    async ask() {
      runner.signal.throwIfAborted();
      key = `${conversation.key}/${turn}`;
      const isNew = !runner.session.steps.has(key);
      const request = { system, tools, messages, promptCache };
      const replied = await askAside(runner, { purpose: caller, key, model, request }, follows);
      if (isNew) follows = { key, messages: messages.length };
      messages.push(replied.message);
      turn++;
      return replied;
    },
    async answer(calls) {
      if (calls.some(({ name }) => name === answerTool?.name)) return false;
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
        if (intent?.decision) return false;
        messages.push(resultOf(call, result.text, result.status !== 'ok', result.images));
      }
      return true;
    },
  });
  return reply?.message;
}
