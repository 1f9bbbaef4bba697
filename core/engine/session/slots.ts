import { SignalboxError } from '#core/domain/basics/errors.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';

interface Lane {
  running: number;
  waiting: PromiseWithResolvers<void>[];
}

/**
 * The one limit on the sessions that nobody is watching: `parallel_sessions` of them run at once. A free slot goes to
 * the lane that has the fewest, so a flood from one source delays another by one session at most.
 */
class Slots {
  readonly #workspace: Workspace;
  /** The one that was served last comes last. */
  readonly #lanes = new Map<string, Lane>();
  #limit = 0;
  #running = 0;
  #refusal?: Error;
  /** On the monotonic clock. */
  #quietFrom = Infinity;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    workspace.closing.addEventListener('abort', () => this.close());
  }

  get counts(): { limit: number; running: number; waiting: number } {
    const waiting = this.#lanes.values().reduce((sum, lane) => sum + lane.waiting.length, 0);
    return { limit: this.#limit, running: this.#running, waiting };
  }

  /** Does `work` in its turn, which it keeps until it ends. `source` is a binding or a batch, say. Throws `closed` instead once the host is stopping. */
  async run<T>(source: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.throwIfClosed();
    signal?.throwIfAborted();
    const lane = this.#lanes.get(source) ?? { running: 0, waiting: [] };
    const turn = Promise.withResolvers<void>();
    lane.waiting.push(turn);
    this.#lanes.set(source, lane);
    signal?.addEventListener('abort', () => {
      lane.waiting = lane.waiting.filter((other) => other !== turn);
      turn.reject(signal.reason);
    });
    await Promise.all([turn.promise, this.refresh()]);
    try {
      await pace();
      return await work();
    } finally {
      this.#running--;
      if (--lane.running === 0 && lane.waiting.length === 0) this.#lanes.delete(source);
      this.#fill();
    }
  }

  /** Follows a change of the limit. */
  async refresh(): Promise<void> {
    this.#limit = (await readConfig(this.#workspace)).config.limits.parallel_sessions;
    this.#fill();
  }

  /** Turns away all that waits, and all that comes. From `quietFrom` on, what runs begins no outside effect. */
  close(quietFrom = 0): void {
    this.#quietFrom = quietFrom;
    this.#refusal ??= new SignalboxError('closed', 'Signalbox is stopping, and starts nothing more.');
    for (const { waiting } of this.#lanes.values()) for (const turn of waiting.splice(0)) turn.reject(this.#refusal);
  }

  get isClosed(): boolean {
    return this.#refusal !== undefined;
  }

  get isQuiet(): boolean {
    return performance.now() >= this.#quietFrom;
  }

  throwIfClosed(): void {
    if (this.#refusal) throw this.#refusal;
  }

  #fill(): void {
    while (this.#running < this.#limit) {
      const [next] = [...this.#lanes]
        .filter(([, { waiting }]) => waiting.length > 0)
        .sort(([, a], [, b]) => a.running - b.running);
      if (!next) return;
      const [source, lane] = next;
      this.#lanes.delete(source);
      this.#lanes.set(source, lane);
      this.#running++;
      lane.running++;
      lane.waiting.shift()?.resolve();
    }
  }
}

export const slotsOf: (workspace: Workspace) => Slots = service((workspace: Workspace) => new Slots(workspace));
