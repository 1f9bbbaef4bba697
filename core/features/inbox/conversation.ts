import type { ShownEntry } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { ReplySource, SessionEvent } from '#core/domain/session/events.ts';
import type { Choice, Park } from '#core/domain/session/parks.ts';
import { type Speech, speechOf } from '#core/domain/session/transcript.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The `text` of a decision is its comment. */
export interface Remark extends Speech {
  at: number;
  /** Who decided, or asked a question about a decision. */
  by?: string;
  choice?: Choice;
}

export interface Conversation {
  remarks: Remark[];
  /** The index of the first remark made since the request was asked. */
  askedAt: number;
  /** What people have said since then, which a decision has to have seen. */
  lateMessages: Remark[];
  /** The agent has yet to answer the last thing that was said. */
  owesReply: boolean;
  /** Who writes the agent's part. */
  replies?: ReplySource;
}

/** What people and the agent said in a session, up to the answer to `request`. Nothing once the session is deleted. */
export async function conversationOf(
  workspace: Workspace,
  session: string,
  request: string,
): Promise<Conversation | undefined> {
  if (!(await journalOf(workspace).session(session))) return undefined;
  const conversation: Conversation = { remarks: [], askedAt: 0, lateMessages: [], owesReply: false };
  const { remarks } = conversation;
  let park: Park | undefined;
  let isWaiting = false;
  let isAsked = false;
  for (const { at, events } of await withWholeSpeech(workspace, session)) {
    for (const event of events) {
      const speech = speechOf(event);
      if (speech) {
        const remark = { at, ...speech, ...('by' in event && { by: event.by }) };
        remarks.push(remark);
        if (isWaiting && speech.from === 'person') conversation.lateMessages.push(remark);
        conversation.owesReply = speech.from === 'person';
      } else if (event.type === 'session.created' || event.type === 'session.forked') {
        conversation.replies = event.replies;
      } else if (event.type === 'turn.opened' && !isAsked) {
        [isWaiting, conversation.lateMessages] = [false, []];
      } else if (event.type === 'park.opened') {
        const isAmong = [event.park, ...(event.others ?? [])].some(({ id }) => id === request);
        if (isAsked && !isAmong) return { ...conversation, owesReply: false };
        [park, isAsked] = [event.park, isAmong];
        isWaiting = true;
        conversation.owesReply = event.handoff === true;
        // A request that is asked afresh keeps the messages that came while it first waited.
        if (conversation.lateMessages.length === 0) conversation.askedAt = remarks.length;
      } else if (event.type === 'park.answered') {
        if (event.request === request) return { ...conversation, owesReply: false };
        [isWaiting, conversation.lateMessages] = [false, []];
        const { by, comment = '' } = event.answer;
        if (park && 'transitions' in park)
          remarks.push({ from: 'person', at, text: comment, by, choice: chosenBy(park, event.answer) });
      }
    }
  }
  // A later session may have taken the id of the one that asked.
  return isAsked ? conversation : undefined;
}

/** Long tool results stay clipped, since nobody reads them here. */
async function withWholeSpeech(workspace: Workspace, session: string): Promise<ShownEntry[]> {
  const isRead = (event: SessionEvent): boolean => event.type === 'park.answered' || speechOf(event) !== undefined;
  const journal = journalOf(workspace);
  const entries = (await journal.entries(session, { clip: true })).map(async (entry) =>
    entry.clipped && entry.events.some(isRead)
      ? journal.entries(session, { after: entry.seq - 1, upTo: entry.seq })
      : entry,
  );
  return (await Promise.all(entries)).flat();
}
