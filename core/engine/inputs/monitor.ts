import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { codeOf, ignoring, messageOf } from '#core/domain/basics/errors.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { originalOf } from '#core/workspace/place.ts';
import { verifierOf } from '../calls/verifier.ts';
import { announce } from '../session/announce.ts';
import { slotsOf } from '../session/slots.ts';
import { healerOf, isOvertaken } from './healing.ts';
import { resume } from './lifecycle.ts';
import { sessionsOf } from './sessions.ts';

/** No event tells that a process has died, or that a disk has room again. */
const HEAL_MS = 1000;

/** What a long-lived host does for a workspace's sessions unasked. */
class SessionMonitor {
  readonly #workspace: Workspace;
  readonly #faults: Map<string, string>;
  /** As last read. They are read again once any session has changed. */
  #stopped: Summary[] = [];
  #shown = '';
  #isStale = true;
  #healing?: Promise<void>;
  /** The ids of the open requests as last read. Absent until the first look, whose requests are no news. */
  #known?: Set<string>;
  #looking = Promise.resolve();
  /** How often a look has been asked for. The poller lets a burst of changes come to one. */
  #changes = 0;
  #awaitsSignOffs = false;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#faults = sessionsOf(workspace).faults;
    workspace.listen((event) => {
      if (event.type !== 'changed') return;
      if (event.topic === 'sessions') this.#isStale = true;
      // A sign-off that is answered at once comes and goes between two announcements of the inbox.
      const mayFree = event.topic === 'inbox' || (event.topic === 'runs' && this.#awaitsSignOffs);
      if (mayFree && event.workspace === workspace.id) this.#changes++;
    });
    journalOf(workspace).onOthersChange((change) => {
      workspace.changed('sessions', change?.id);
      if (change?.inbox !== false) workspace.changed('inbox');
    });
    pollerOf(workspace).watch(
      () => `${this.#changes} ${workspace.trusted} ${originalOf(workspace)}`,
      () => this.#lookSoon(),
    );
    pollerOf(workspace).watch(
      () => Math.floor(performance.now() / HEAL_MS),
      () => this.#healSoon(),
    );
    this.#lookSoon();
  }

  #healSoon(): void {
    if (this.#healing) return;
    this.#healing = this.#heal()
      .catch(ignoring())
      .finally(() => (this.#healing = undefined));
  }

  async #heal(): Promise<void> {
    const workspace = this.#workspace;
    if (this.#isStale) {
      this.#isStale = false;
      this.#stopped = await journalOf(workspace).stopped();
    }
    this.#showStopped();
    await slotsOf(workspace).refresh();
    if (resumesUnasked(workspace)) await healerOf(workspace).look(this.#stopped);
  }

  /** They are in the inbox, though no request changes with them. */
  #showStopped(): void {
    const workspace = this.#workspace;
    const shown = JSON.stringify([this.#stopped.map(({ updatedAt }) => updatedAt), [...this.#faults]]);
    if (shown === this.#shown) return;
    if (this.#shown) workspace.changed('inbox');
    this.#shown = shown;
  }

  #lookSoon(): void {
    this.#looking = this.#looking
      .then(() => this.#look())
      .catch((error: unknown) => {
        // A journal that cannot be read is reported by each view that asks for it, and is tried again.
        if (codeOf(error) === undefined) throw error;
        this.#changes++;
      });
  }

  async #look(): Promise<void> {
    const workspace = this.#workspace;
    const journal = journalOf(workspace);
    const requests = await journal.openRequests();
    for (const { park, sessionTitle } of requests) {
      if (this.#known?.has(park.id) === false) announce(workspace, park, sessionTitle);
    }
    this.#known = new Set(requests.map(({ park }) => park.id));
    if (!resumesUnasked(workspace)) return;
    this.#healSoon();
    this.#awaitsSignOffs = requests.some(({ park }) => park.kind === 'sign-off');
    await resumeSignedOff(workspace, requests);
  }
}

/** On several machines that is the workers' job. */
function resumesUnasked(workspace: Workspace): boolean {
  return workspace.trusted && !originalOf(workspace) && !workspace.machine;
}

/** A session that waits for sign-offs checks again as soon as one of them is settled, either way. */
export async function resumeSignedOff(workspace: Workspace, requests: RequestRecord[]): Promise<void> {
  const waiting = requests.flatMap(({ session, park }) => (park.kind === 'sign-off' ? { session, park } : []));
  if (waiting.length === 0) return;
  const open = new Set(await verifierOf(workspace).openSignOffs(workspace));
  for (const { session, park } of waiting) {
    if (park.requests.every((request) => open.has(request))) continue;
    await Promise.try(resume, workspace, session).catch((error: unknown) => {
      if (!isOvertaken(error)) sessionsOf(workspace).faults.set(session, messageOf(error));
    });
  }
}

/**
 * Reports what other processes commit, and announces each new request. Once the folder is trusted, and unless it is a copy, it also resumes
 * the sessions that were interrupted or stopped by an outage, and those whose sign-off has come.
 */
export const monitorSessions: (workspace: Workspace) => void = service(
  (workspace: Workspace) => new SessionMonitor(workspace),
);
