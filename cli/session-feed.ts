import { noteLastCommit } from '#core/api/committed.ts';
import type { Entry } from '#core/domain/session/events.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import type { CommandLine } from './command-line.ts';

export interface SessionListener {
  onEntry(session: string, entry: Entry): void | Promise<void>;
  onEvent?(event: CoreEvent): void;
}

/** Follows the sessions that this command takes forward. An event names an entry, which listeners get as the API gives it. */
export class SessionFeed {
  /** The first session that was heard of, which is the root. */
  root?: string;
  /** Settles once the listeners have heard of all that has happened so far. */
  heard: Promise<void> = Promise.resolve();

  constructor(line: CommandLine, listeners: SessionListener[]) {
    const hear = async (event: CoreEvent, last: ReturnType<typeof noteLastCommit>): Promise<void> => {
      for (const listener of listeners) listener.onEvent?.(event);
      if (event.type !== 'changed' || event.key === undefined || event.seq === undefined) return;
      const { key: session, seq } = event;
      this.root ??= session;
      const entries =
        last(line.workspace, session, seq) ??
        (await line.call('sessions.entries', { session, after: seq - 1, upTo: seq, whole: true }));
      for (const entry of entries) {
        for (const listener of listeners) await listener.onEntry(session, entry);
      }
    };
    line.core.events.subscribe((event) => {
      const last = noteLastCommit(line.core);
      // A session that cannot be read fails the command itself, which says why.
      this.heard = this.heard.then(() => hear(event, last)).catch(() => {});
    });
  }
}
