import { journalFileOf } from '#core/adapters/journal/connection.ts';
import { interruptedSessions, mayResumeUnasked } from '#core/adapters/journal/read.ts';
import { openRequests, type RequestRecord } from '#core/adapters/journal/requests.ts';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { announce } from '../session/announce.ts';
import { resume } from './lifecycle.ts';
import { sessionsOf } from './sessions.ts';

const POLL_MS = 200;

/** What a long-lived host does for a workspace's sessions unasked. */
class SessionMonitor implements Disposable {
  readonly #workspace: Workspace;
  readonly #unsubscribe: () => void;
  #timer?: NodeJS.Timeout;
  #hasResumed = false;
  #dataVersion?: string;
  #isStale = true;
  /** The open requests as last read, by id. Absent until the first look, whose requests are no news. */
  #requests?: Map<string, RequestRecord>;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#unsubscribe = workspace.core.events.subscribe((event) => {
      if (event.type === 'changed' && event.topic === 'inbox' && event.workspace === workspace.id) this.#isStale = true;
    });
    void this.#look();
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#unsubscribe();
  }

  async #look(): Promise<void> {
    try {
      this.#reportOthersChanges();
      if (this.#isStale) this.#readRequests();
      if (this.#workspace.trusted) {
        if (!this.#hasResumed) this.#resumeInterrupted();
        await this.#resumeSignedOff();
      }
    } catch (error) {
      // A journal that cannot be read is reported by each view that asks for it.
      if (codeOf(error) === undefined) throw error;
    }
    if (!this.#workspace.closing.aborted) this.#timer = setTimeout(() => void this.#look(), POLL_MS).unref();
  }

  /** SQLite's data version changes when another connection commits, and only then. */
  #reportOthersChanges(): void {
    const version = journalFileOf(this.#workspace).read(
      ({ owner, sql }) => `${owner.id} ${sql<number>('PRAGMA data_version').pluck().get()}`,
    );
    if (version === this.#dataVersion) return;
    this.#dataVersion = version;
    this.#workspace.changed('sessions');
    this.#workspace.changed('inbox');
  }

  #readRequests(): void {
    const requests = openRequests(this.#workspace);
    for (const { park, sessionTitle } of requests) {
      if (this.#requests?.has(park.id) === false) announce(this.#workspace, park, sessionTitle);
    }
    this.#requests = new Map(requests.map((request) => [request.park.id, request]));
    this.#isStale = false;
  }

  #resumeInterrupted(): void {
    for (const id of interruptedSessions(this.#workspace)) {
      if (mayResumeUnasked(this.#workspace, id)) void this.#resume(id);
    }
    this.#hasResumed = true;
  }

  /** A session that waits for sign-offs checks again as soon as one of them is settled, either way. */
  async #resumeSignedOff(): Promise<void> {
    const waiting = [...(this.#requests?.values() ?? [])].flatMap(({ session, park }) =>
      park.kind === 'sign-off' ? { session, park } : [],
    );
    if (waiting.length === 0) return;
    const { listSignOffs } = await import('#core/verify/sign-off/sign-offs.ts');
    if (this.#workspace.closing.aborted) return;
    const open = new Set(listSignOffs(this.#workspace).flatMap(({ id, followers }) => [id, ...followers]));
    for (const { session, park } of waiting) {
      if (park.requests.every((request) => open.has(request))) continue;
      this.#requests?.delete(park.id);
      await this.#resume(session);
    }
  }

  async #resume(id: string): Promise<void> {
    try {
      await resume(this.#workspace, id);
    } catch (error) {
      // Another process that came first is no fault.
      if (!codeOf(error)?.startsWith('session-')) sessionsOf(this.#workspace).faults.set(id, messageOf(error));
    }
  }
}

/**
 * Reports what other processes commit, and announces each new request. Once the folder is trusted, it also resumes
 * the sessions that were interrupted, and those whose sign-off has come.
 */
export const monitorSessions: (workspace: Workspace) => void = service(
  (workspace: Workspace) => new SessionMonitor(workspace),
);
