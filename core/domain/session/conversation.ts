import { codeOf } from '../basics/errors.ts';
import type { ModelReply, ToolCall } from './model.ts';

/** What a model talks with: a state's agent, a rubric, a grader or an Agent eval. Each keeps its own record. */
export interface Conversation {
  /** How many more replies it may ask for. */
  repliesLeft: number;
  /** Shortens what is sent, if that is due. Gives whether it did. `wasRefused` says that the last request was too long. */
  makeRoom(wasRefused: boolean): boolean | Promise<boolean>;
  /** Sends all that has been said, and adds the reply to it. */
  ask(): Promise<ModelReply>;
  /** Gives true once it has added a result for each call, and false to stop at this reply. */
  answer(calls: readonly ToolCall[]): boolean | Promise<boolean>;
}

/** The one model loop. Gives the reply at which it stopped, or nothing when the replies ran out first. */
export async function converse(conversation: Conversation): Promise<ModelReply | undefined> {
  for (let left = conversation.repliesLeft; left > 0; left--) {
    await conversation.makeRoom(false);
    const reply = await askWithinWindow(conversation);
    const calls = reply.message.toolCalls ?? [];
    if (calls.length === 0 || !(await conversation.answer(calls))) return reply;
  }
  return undefined;
}

async function askWithinWindow(conversation: Conversation): Promise<ModelReply> {
  try {
    return await conversation.ask();
  } catch (error) {
    if (isTooLong(error) && (await conversation.makeRoom(true))) return askWithinWindow(conversation);
    throw error;
  }
}

export function isTooLong(error: unknown): boolean {
  return codeOf(error) === 'context-overflow' || codeOf(error) === 'prompt-cut-short';
}

/** What a session may spend, as model calls that are made for it elsewhere meet it. */
export interface Budget {
  /** Throws when no further call may be made. */
  check(): Promise<void>;
  charge(reply: ModelReply): Promise<void>;
}
