import { noteLastCommit } from '#core/api/committed.ts';
import type { Entry } from '#core/domain/session/events.ts';
import { rootOf } from '#core/domain/session/session.ts';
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
    const [began, heardUpTo] = [Date.now(), new Map<string, number>()];
    const hear = async (event: CoreEvent, last: ReturnType<typeof noteLastCommit>): Promise<void> => {
      for (const listener of listeners) listener.onEvent?.(event);
      if (event.type !== 'changed' || event.topic !== 'sessions' || event.key === undefined) return;
      const { key: session, seq } = event;
      if (seq !== undefined) this.root ??= session;
      // With no `seq`, it is another process's: a worker's, if it is of this tree.
      else if (rootOf(session) !== this.root || !line.workspace.machine) return;
      const after = seq === undefined ? heardUpTo.get(session) : seq - 1;
      const entries =
        (seq === undefined ? undefined : last(line.workspace, session, seq)) ??
        (await line.call('sessions.entries', { session, after, upTo: seq, whole: true }));
      for (const entry of entries) {
        heardUpTo.set(session, entry.seq);
        if (after === undefined && entry.at < began) continue;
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
