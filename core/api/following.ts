import { eventStream, type StreamEvent } from '#core/domain/session/event-stream.ts';
import { apply } from '#core/domain/session/fold.ts';
import { isFinished, Session } from '#core/domain/session/session.ts';
import { changesTo } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { ApiCaller } from './contract.ts';

/** `id` is the number of its journal entry and its place there, as in `12.0`. */
export type NumberedEvent = StreamEvent & { id: string; sessionId: string; ts: number };

export const EVENT_ID = /^\d+\.\d+$/;

/**
 * A session's events after the one with the id `after`, in batches, until the session finishes. They are worked out
 * from the journal, so they are the same for every reader. A batch is empty when a look found nothing new.
 */
export async function* followEvents(
  call: ApiCaller,
  workspace: Workspace,
  sessionId: string,
  { after = '0.0', signal }: { after?: string; signal?: AbortSignal },
): AsyncGenerator<{ events: NumberedEvent[]; isLast: boolean }> {
  const [lastSeq = 0, lastIndex = 0] = after.split('.').map(Number);
  const session = new Session(sessionId);
  const translate = eventStream();
  for await (const _ of changesTo(workspace, 'sessions', sessionId, signal)) {
    const entries = await call(
      'sessions.entries',
      { session: sessionId, after: session.seq, whole: true },
      workspace.id,
    );
    const events = entries.flatMap((entry) => {
      const { seq, at: ts } = entry;
      apply(session, entry);
      return translate(session, entry)
        .map((event, index) => ({ ...event, id: `${seq}.${index}`, sessionId, ts }))
        .filter((_, index) => seq > lastSeq || (seq === lastSeq && index > lastIndex));
    });
    const isLast = isFinished(session.status);
    yield { events, isLast };
    if (isLast) return;
  }
}
