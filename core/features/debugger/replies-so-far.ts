import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';

export interface ReplySoFar {
  text: string;
  reasoning: string;
}

/** By session: the words of a reply that is being written, for a window that opens in the middle of it. */
export const repliesSoFarOf = service((workspace: Workspace) => {
  const replies = new Map<string, ReplySoFar>();
  workspace.listen((event) => {
    if (event.workspace !== workspace.id) return;
    if (event.type === 'delta') {
      const reply = replies.get(event.session) ?? { text: '', reasoning: '' };
      replies.set(event.session, { ...reply, [event.channel]: reply[event.channel] + event.text });
    }
    if (event.type === 'retry') replies.delete(event.session);
    if (event.type === 'changed' && event.topic === 'sessions') replies.delete(event.key ?? '');
  });
  return replies;
});
