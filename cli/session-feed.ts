import type { Entry } from '#core/domain/session/events.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import type { CommandLine } from './command-line.ts';

export interface SessionListener {
  onEntry(session: string, entry: Entry): void | Promise<void>;
  onEvent?(event: CoreEvent): void;
}

/** Follows the sessions that this command takes forward, as a window does: an event names an entry, and the API gives it. */
export class SessionFeed {
  /** The first session that was heard of, which is the root. */
  root?: string;
  /** Settles once the listeners have heard of all that has happened so far. */
  heard: Promise<void> = Promise.resolve();

  constructor(line: CommandLine, listeners: SessionListener[]) {
    const hear = async (event: CoreEvent): Promise<void> => {
      for (const listener of listeners) listener.onEvent?.(event);
      if (event.type !== 'changed' || event.key === undefined || event.seq === undefined) return;
      const { key: session, seq } = event;
      this.root ??= session;
      for (const entry of await line.call('sessions.entries', { session, after: seq - 1, upTo: seq, whole: true })) {
        for (const listener of listeners) await listener.onEntry(session, entry);
      }
    };
    // A session that cannot be read fails the command itself, which says why.
    line.core.events.subscribe((event) => (this.heard = this.heard.then(() => hear(event)).catch(() => {})));
  }
}
