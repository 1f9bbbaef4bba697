import { findSummary } from '#core/adapters/journal/read.ts';
import { outboxStoreOf } from '#core/adapters/notify/store.ts';
import { hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { hasExpired } from '#core/domain/session/standing.ts';
import { expire } from '#core/engine/inputs/decide.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { service } from '#core/platform/scope.ts';
import { type Config, configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { raiseCallbacks } from './callbacks.ts';
import { type News, newsOfFailures, newsOfRequest, raise, type Waiting, waitingIn } from './notices.ts';
import { outboxProblems, sendDue } from './outbox.ts';

/** How often deadlines are looked at while nothing changes. */
const LOOK_MS = 2000;
/** It rests this many times as long as a look took. */
const LOOK_REST = 20;
const KEPT_MS = 30 * 24 * 3_600_000;
const PRUNE_MS = 3_600_000;

/**
 * Follows up what waits and what failed. All of it is worked out from the journal and the wall clock, so nothing is
 * lost to a crash or to sleep, and any process may do it.
 */
class FollowUp {
  readonly #workspace: Workspace;
  /** These two are on the monotonic clock. */
  #restsUntil = 0;
  #nextPrune = 0;
  #lookedAt = 0;
  /** What the outbox has had, for these channels and today's people. It only saves asking. */
  #raised?: { config: Config; ids: Set<string> };

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    workspace.listen((event) => {
      if (event.type === 'changed' && ['inbox', 'sessions', 'people'].includes(event.topic)) this.#lookedAt = 0;
      if (event.type === 'changed' && event.topic === 'people') this.#raised = undefined;
    });
  }

  /** Looks if it is time to. */
  async look(): Promise<void> {
    const began = performance.now();
    if (began < this.#restsUntil || Math.abs(Date.now() - this.#lookedAt) < LOOK_MS) return;
    await this.lookNow().catch((error: unknown) => {
      // With a rest after it, a fault that lasts would seem mended, and be announced again and again.
      this.#lookedAt = 0;
      throw error;
    });
    this.#restsUntil = performance.now() + Math.min((performance.now() - began) * LOOK_REST, LOOK_MS);
  }

  async lookNow(): Promise<void> {
    const workspace = this.#workspace;
    const now = (this.#lookedAt = Date.now());
    const config = await configOf(workspace);
    const waiting = await waitingIn(workspace, config, now);
    // A command that is about to end could not see a session through.
    if (workspace.core.host.kind !== 'cli') await expireDue(workspace, waiting);
    if (Object.keys(config.notify).length > 0)
      await this.#raiseNew(config, [...waiting.flatMap(newsOfRequest), ...(await newsOfFailures(workspace, now))]);
    await raiseCallbacks(workspace, config);
    if (performance.now() < this.#nextPrune) return;
    this.#nextPrune = performance.now() + PRUNE_MS;
    await outboxStoreOf(workspace).prune(
      now - KEPT_MS,
      waiting.map(({ about }) => about.request),
    );
  }

  async #raiseNew(config: Config, news: News[]): Promise<void> {
    const known = this.#raised?.config === config ? this.#raised.ids : undefined;
    await raise(
      this.#workspace,
      news.filter(({ id }) => !known?.has(id)),
    );
    this.#raised = { config, ids: new Set(news.map(({ id }) => id)) };
  }

  /** Sends what is due, and throws while any message is held up. */
  async send(): Promise<void> {
    const workspace = this.#workspace;
    await sendDue(workspace, async () => {
      const waiting = await waitingIn(workspace, await configOf(workspace), Date.now());
      return new Set(waiting.map(({ about }) => about.request));
    });
    const problems = await outboxProblems(workspace);
    if (problems.length > 0) throw new SignalboxError('not-sent', problems.join('\n'));
  }
}

async function expireDue(workspace: Workspace, waiting: readonly Waiting[]): Promise<void> {
  for (const { standing, park, about } of waiting) {
    if (!park || !about.session || !hasExpired(standing, park)) continue;
    // An imported session is a record of what happened elsewhere.
    if ((await findSummary(workspace, about.session))?.origin === 'import') continue;
    await expire(workspace, about.session, park.id).catch((error: unknown) => {
      // Someone who came first is no fault, and one session's fault must hold up no other.
      if (!hasCode(error, ['already-decided', 'session-not-parked', 'session-busy']))
        sessionsOf(workspace).faults.set(about.session!, messageOf(error));
    });
  }
}

export const followUpOf = service((workspace: Workspace) => new FollowUp(workspace));
