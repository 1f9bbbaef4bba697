import type { ShownEntry } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { ReplySource, SessionEvent } from '#core/domain/session/events.ts';
import type { Choice, Park } from '#core/domain/session/parks.ts';
import { type Speech, speechOf } from '#core/domain/session/transcript.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The `text` of a decision is its comment. */
export interface Remark extends Speech {
  at: number;
  decision?: { by?: string; choice: Choice };
}

export interface Conversation {
  remarks: Remark[];
  /** The index of the first remark made since the request was asked. */
  askedAt: number;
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
  const conversation: Conversation = { remarks: [], askedAt: 0, owesReply: false };
  const { remarks } = conversation;
  let park: Park | undefined;
  for (const { at, events } of await withWholeSpeech(workspace, session)) {
    for (const event of events) {
      const speech = speechOf(event);
      if (speech) {
        remarks.push({ at, ...speech });
        conversation.owesReply = speech.from === 'person';
      } else if (event.type === 'session.created' || event.type === 'session.forked') {
        conversation.replies = event.replies;
      } else if (event.type === 'park.opened') {
        if (park?.id === request) return { ...conversation, owesReply: false };
        park = event.park;
        Object.assign(conversation, { askedAt: remarks.length, owesReply: event.handoff === true });
      } else if (event.type === 'park.answered') {
        if (event.request === request) return { ...conversation, owesReply: false };
        const { to, by, comment = '' } = event.answer;
        if (park && 'transitions' in park)
          remarks.push({ from: 'person', at, text: comment, decision: { by, choice: choiceOf(park, to) } });
      }
    }
  }
  // A later session may have taken the id of the one that asked.
  return park?.id === request ? conversation : undefined;
}

export function choiceOf(park: Park, to: string): Choice {
  const choices = 'transitions' in park ? park.transitions : [];
  return choices.find((choice) => choice.to === to) ?? { to, description: to };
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
