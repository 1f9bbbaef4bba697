import type { Workspace } from '../core.ts';
import { journalFileOf } from '../journal/connection.ts';
import { findSummary, interruptedSessions } from '../journal/read.ts';
import { openRequests } from '../journal/requests.ts';
import { codeOf, messageOf } from '../pure/errors.ts';
import { service } from '../scope.ts';
import { announce } from './attention.ts';
import { resume } from './lifecycle.ts';
import { sessionsOf } from './sessions.ts';

const POLL_MS = 200;

/** What a long-lived host does for a workspace's sessions unasked. */
class Attendant implements Disposable {
  readonly #workspace: Workspace;
  readonly #timer: NodeJS.Timeout;
  readonly #unsubscribe: () => void;
  #hasResumed = false;
  #version?: string;
  #announced?: Set<string>;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#timer = setInterval(() => this.#look(), POLL_MS).unref();
    this.#unsubscribe = workspace.core.events.subscribe((event) => {
      if (event.type === 'attention') this.#announced?.add(/^#\/inbox\/(\w+)/.exec(event.route)?.[1] ?? '');
    });
    this.#look();
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.#unsubscribe();
  }

  #look(): void {
    if (this.#workspace.closing.aborted) return;
    try {
      this.#reportOthersChanges();
      if (!this.#hasResumed && this.#workspace.trusted) this.#resumeInterrupted();
    } catch (error) {
      // A journal that cannot be read is reported by each view that asks for it.
      if (codeOf(error) === undefined) throw error;
    }
  }

  #resumeInterrupted(): void {
    const workspace = this.#workspace;
    const interrupted = interruptedSessions(workspace);
    this.#hasResumed = true;
    for (const id of interrupted) {
      // No one is left to check a case's session, and an imported one is another machine's work.
      if (['case', 'import'].includes(findSummary(workspace, id)?.origin ?? '')) continue;
      resume(workspace, id).catch((error: unknown) => {
        if (!codeOf(error)?.startsWith('session-')) sessionsOf(workspace).faults.set(id, messageOf(error));
      });
    }
  }

  /** SQLite's data version changes when another connection commits, and only then. */
  #reportOthersChanges(): void {
    const workspace = this.#workspace;
    const version = journalFileOf(workspace).read(
      ({ owner, sql }) => `${owner.id} ${sql<number>('PRAGMA data_version').pluck().get()}`,
    );
    if (version === this.#version) return;
    this.#version = version;
    const requests = openRequests(workspace);
    for (const { park, sessionTitle } of requests) {
      if (this.#announced?.has(park.id) === false) announce(workspace, park, sessionTitle);
    }
    this.#announced = new Set(requests.map(({ park }) => park.id));
    workspace.changed('sessions');
    workspace.changed('inbox');
  }
}

/** Resumes the sessions that were interrupted, once the folder is trusted, and reports what other processes commit. */
export const attendSessions: (workspace: Workspace) => void = service(
  (workspace: Workspace) => new Attendant(workspace),
);
