import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Conversation, conversationIdOf, readConversation } from '../review/conversation.ts';
import { showRequest } from './views.ts';

/** The conversation with that id, or the one that answers a request: for a reused result, the original's. */
export async function findConversation(workspace: Workspace, ref: string): Promise<Conversation> {
  const request = ref.startsWith(conversationIdOf('')) ? undefined : showRequest(workspace, ref);
  if (request && request.profile.kind !== 'agent') {
    throw new SignalboxError('no-conversation', `${request.evalId} is not an Agent eval, so it has no conversation.`);
  }
  const found = await readConversation(workspace.core, request ? conversationIdOf(request.executionId ?? ref) : ref);
  if (found) return found;
  throw new SignalboxError('no-conversation', `No conversation is saved for ${ref}. It has not begun, or was pruned.`);
}
