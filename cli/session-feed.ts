import type { Entry } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import { Session } from '#core/domain/session/session.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import type { CommandLine } from './command-line.ts';

export interface SessionListener {
  /** `session` has the entry applied. */
  onEntry(session: Session, entry: Entry): void | Promise<void>;
  onEvent?(event: CoreEvent): void;
}

/** Follows the sessions that this command takes forward, as a window does: an event names an entry, and the API gives it. */
export class SessionFeed {
  readonly sessions: Map<string, Session> = new Map();
  /** Settles once the listeners have heard of all that has happened so far. */
  heard: Promise<void> = Promise.resolve();

  constructor(line: CommandLine, listeners: SessionListener[]) {
    const hear = async (event: CoreEvent): Promise<void> => {
      for (const listener of listeners) listener.onEvent?.(event);
      if (event.type !== 'changed' || event.key === undefined || event.seq === undefined) return;
      const session = this.sessions.get(event.key) ?? new Session(event.key);
      const range = { after: session.seq, upTo: event.seq, whole: true };
      const entries = await line.call('sessions.entries', { session: session.id, ...range });
      for (const entry of entries) apply(session, entry);
      this.sessions.set(session.id, session);
      const last = entries.at(-1);
      if (last) for (const listener of listeners) await listener.onEntry(session, last);
    };
    // A session that cannot be read fails the command itself, which says why.
    line.core.events.subscribe((event) => (this.heard = this.heard.then(() => hear(event)).catch(() => {})));
  }
}
