import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { storeOf, type Waiting } from '#core/adapters/automation/store.ts';
import { toErrorData } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { type Config, readConfig } from '#core/workspace/config/config.ts';
import { has } from '#core/workspace/config/machine.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { originalOf } from '#core/workspace/place.ts';
import { needsFollowUp } from '../notify/needed.ts';
import { WatchedFolder } from './folders.ts';
import { Launcher } from './launcher.ts';
import { Listener } from './listener.ts';
import { fireDueSchedules } from './schedules.ts';
import { fireDueTimers, pendingTimers } from './timers.ts';
import { answerWebhook } from './webhooks.ts';

/** The clock is read afresh this often. A long timeout would not notice sleep, or the clock being set. */
const TICK_MS = 500;
const PRUNE_MS = 3_600_000;
/** How long a firing is remembered, and with it a webhook's idempotency key. */
const KEPT_MS = 30 * 24 * 3_600_000;
/** A folder rests this many times as long as its scan took. */
const SCAN_REST = 20;

/** Runs a workspace's schedules, watched folders, webhooks and timers while it is open, trusted and no copy. */
class Automation implements AsyncDisposable {
  /** What keeps a part from working, under `all`, `webhooks`, `notify` or `watch <name>`. */
  readonly faults = new Map<string, string>();
  readonly #workspace: Workspace;
  readonly #launcher: Launcher;
  readonly #listener: Listener;
  readonly #watches = new Map<string, { rule: string; folder: WatchedFolder; nextScan: number }>();
  #watchedConfig?: Config;
  /** The timers that were due at the last look, and so have their firings. */
  #firedTimers = new Set<string>();
  /** On the monotonic clock, like `nextScan`. */
  #nextPrune = 0;
  #runningSince?: number;
  #lastLook?: number;
  #interval?: NodeJS.Timeout;
  #ticking?: Promise<void>;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#launcher = new Launcher(workspace, () => void this.tick());
    this.#listener = new Listener(workspace, (request, response) => {
      void answerWebhook(workspace, request, response, (firing) => this.#launch(firing));
    });
  }

  #launch(firing: Waiting): void {
    // One that starts a session of its own has no other to wait for.
    if (firing.session === firing.id) this.#launcher.queue(firing);
    // A look that is under way may be past the firings already.
    else void (this.#ticking ?? Promise.resolve()).then(() => this.tick());
  }

  start(): void {
    if (this.#interval) return;
    this.#interval = setInterval(() => void this.tick(), TICK_MS).unref();
    void this.tick();
  }

  /** Looks once at all that may be due. It never rejects. */
  tick(): Promise<void> {
    return (this.#ticking ??= this.#attempt('all', () => this.#look()).finally(() => (this.#ticking = undefined)));
  }

  async #look(): Promise<void> {
    const workspace = this.#workspace;
    const now = Date.now();
    // A binding that is new in this look may have been saved just after the last one.
    const newSince = Math.max(this.#lastLook ?? now, now - 10 * TICK_MS);
    this.#lastLook = now;
    const { config, diagnostics } = await workspace.whileOpen(readConfig(workspace));
    if (!workspace.trusted || originalOf(workspace)) {
      this.#runningSince = undefined;
      return this.#listener.close();
    }
    const since = (this.#runningSince = Math.min(this.#runningSince ?? now, now));

    // No session can run while the file has errors. All that falls due meanwhile fires once it is mended.
    if (diagnostics.length > 0) return;
    await this.#scanFolders(config, newSince, since);
    // On several machines, these are the workers' jobs, and webhooks come to each server's own port.
    if (!workspace.machine) {
      if (await fireDueSchedules(workspace, config.schedules, now, since)) workspace.changed('automation');
      await this.#fireTimers(now, since);
      await this.#launcher.launchWaiting();
      await this.#attempt('webhooks', () => this.#listen(config));
    }
    if (performance.now() >= this.#nextPrune) {
      this.#nextPrune = performance.now() + PRUNE_MS;
      await storeOf(workspace).pruneFirings(now - KEPT_MS);
      if (workspace.machine || existsSync(join(workspace.core.home, 'limits.json')))
        void this.#attempt('retention', async () =>
          (await import('../archive/retention.ts')).applyRetention(workspace),
        );
    }
    if (needsFollowUp(workspace, config)) await this.#followUp();
  }

  /** Deadlines and notifications. Their code loads only in a folder that has any. */
  async #followUp(): Promise<void> {
    const { followUpOf } = await import('../notify/follow-up.ts');
    const followUp = followUpOf(this.#workspace);
    await followUp.look();
    // Not awaited: a slow mail server must not hold up the schedules.
    void this.#attempt('notify', () => followUp.send());
  }

  async #fireTimers(now: number, since: number): Promise<void> {
    const due = (await pendingTimers(this.#workspace, now)).filter(({ dueAt }) => dueAt <= now);
    const fresh = due.filter(({ id }) => !this.#firedTimers.has(id));
    await fireDueTimers(this.#workspace, fresh, now, since);
    this.#firedTimers = new Set(due.map(({ id }) => id));
  }

  async #scanFolders(config: Config, newSince: number, since: number): Promise<void> {
    if (config !== this.#watchedConfig) {
      await storeOf(this.#workspace).keepOnly('watches', Object.keys(config.watches));
      for (const [name, { rule }] of this.#watches) {
        if (rule !== JSON.stringify(config.watches[name])) this.#watches.delete(name);
      }
      for (const [name, watch] of Object.entries(config.watches)) {
        if (this.#watches.has(name) || !has(this.#workspace, `watch:${name}`)) continue;
        this.#watches.set(name, {
          rule: JSON.stringify(watch),
          folder: await WatchedFolder.open(this.#workspace, name, watch, newSince),
          nextScan: 0,
        });
      }
      this.#watchedConfig = config;
    }
    for (const [name, watch] of this.#watches) {
      const began = performance.now();
      if (began < watch.nextScan) continue;
      watch.nextScan = Infinity;
      // Not awaited: a slow drive must not hold up the schedules.
      void this.#attempt(`watch ${name}`, () => watch.folder.scan(since)).then(() => {
        watch.nextScan = performance.now() + Math.min((performance.now() - began) * SCAN_REST, 60_000);
      });
    }
  }

  async #listen({ webhooks, webhook_port = 0 }: Config): Promise<void> {
    if (Object.keys(webhooks).length === 0) return this.#listener.close();
    if (await this.#listener.keepOpen(webhook_port)) this.#workspace.changed('automation');
  }

  /** Keeps a fault for Settings to show, and tells the user once: nobody may be looking. */
  async #attempt(part: string, work: () => Promise<void>): Promise<void> {
    const workspace = this.#workspace;
    const failure = await workspace.whileOpen(work()).then(() => undefined, toErrorData);
    const fault = failure?.message;
    if (fault === this.faults.get(part) || failure?.code === 'closed') return;
    if (fault === undefined) this.faults.delete(part);
    else {
      this.faults.set(part, fault);
      log(workspace.core, 'error', 'Automation has a problem', { workspace: workspace.root, part, error: fault });
      workspace.core.events.emit({
        type: 'attention',
        workspace: workspace.id,
        title: 'Automation has a problem',
        body: fault,
        route: `#/settings/automation?workspace=${workspace.id}`,
      });
    }
    workspace.changed('automation');
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#interval);
    await this.#listener.close();
  }
}

export const automationOf = service((workspace: Workspace) => {
  // Opened first, so that it is closed last.
  storeOf(workspace);
  return new Automation(workspace);
});

/** Does nothing until the folder is trusted, follows changes to it, and stops when the workspace closes. */
export function startAutomation(workspace: Workspace): void {
  automationOf(workspace).start();
}
