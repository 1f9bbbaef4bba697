import { getOrMake } from '#core/domain/basics/maps.ts';
import type { ReplyOptions } from '#core/domain/session/model.ts';
import { Nap } from '#core/platform/deadlines.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import type { ModelFailure } from './failures.ts';

const FIRST_BACKOFF_MS = 400;
const LONGEST_BACKOFF_MS = 20_000;
/** A server that asks for a longer wait is reported instead. */
const LONGEST_WAIT_MS = 300_000;
/** After a pause, one more call may run at once for each of these that passes, and for each that succeeds. */
const WIDENING_MS = 1000;
const REMINDER_MS = 2000;

export interface Persistence extends Pick<ReplyOptions, 'signal' | 'onRetry'> {
  /** How many more attempts a passing failure gets in any case. */
  retries: number;
  /** For how long it gets more after those, if it cost nothing. */
  patienceMs: number;
}

/** `billed` says that the model had begun to write. */
export type Attempt<T> = () => Promise<{ value: T } | { failure: ModelFailure; billed: boolean }>;

/** A call that has not ended yet. */
interface Caller extends Persistence {
  /** When it first had to wait. */
  since?: number;
  /** The provider's refusals of any call while this one waited, since one last got through. */
  refusals: number;
  toldAt?: number;
  nap: Nap;
}

/**
 * All calls to one provider. They run freely until it says that it is busy. Then all of them wait out one pause, and
 * go on a few at a time, so that they neither return together nor each find out for themselves.
 */
class Limiter {
  #running = 0;
  #allowed = Infinity;
  #pausedUntil = 0;
  #pausesInARow = 0;
  #succeededAt = 0;
  #refusal?: { failure: ModelFailure; at: number };
  /** In order of arrival. */
  readonly #queue = new Set<Caller>();

  /** Makes attempts until one succeeds, or throws the failure that outlasted them. */
  async run<T>(attempt: Attempt<T>, persistence: Persistence): Promise<T> {
    const caller: Caller = { ...persistence, refusals: 0, nap: new Nap() };
    for (let failures = 0; ; failures++) {
      await this.#waitForTurn(caller);
      const startedAt = Date.now();
      const result = await attempt().finally(() => this.#running--);
      if ('value' in result) {
        [this.#succeededAt, this.#pausesInARow] = [Date.now(), 0];
        this.#allowed++;
        for (const waiting of this.#queue) waiting.refusals = 0;
        this.#first?.nap.wake();
        return result.value;
      }

      const { failure, billed } = result;
      const { retryable, busy, retryAfterMs } = failure;
      const isEarly = failures < caller.retries;
      const mayRetry = isEarly || (!billed && this.#waitedMs(caller, Date.now(), busy) < caller.patienceMs);
      if (!retryable || !mayRetry || (retryAfterMs ?? 0) > LONGEST_WAIT_MS) throw failure;
      caller.since ??= Date.now();
      const pauses = caller.patienceMs > 0 ? this.#pausesInARow : Math.max(failures, caller.refusals);
      // A server that keeps asking for no wait at all is not taken at its word for long.
      const ownMs = isEarly && retryAfterMs !== undefined ? 0 : backoffMs(busy ? pauses : failures);
      const waitMs = Math.max(retryAfterMs ?? 0, ownMs);
      caller.toldAt = undefined;
      tell(caller, failure, waitMs);
      if (busy) this.#pause(failure, waitMs, startedAt);
      else await backOff(caller, failure, Date.now() + waitMs);
    }
  }

  get #first(): Caller | undefined {
    return this.#queue.values().next().value;
  }

  /** While others get through to a busy provider, it is only a matter of waiting for a turn. */
  #waitedMs({ since }: Caller, until: number, busy: boolean): number {
    return until - Math.max(since ?? until, busy ? this.#succeededAt : 0);
  }

  #pause(failure: ModelFailure, waitMs: number, startedAt: number): void {
    // Calls that were already under way when a pause began tell nothing new.
    const isNews = startedAt >= this.#pausedUntil;
    if (isNews) this.#pausesInARow++;
    if (isNews) for (const waiting of this.#queue) waiting.refusals++;
    if (isNews || failure.retryAfterMs) this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + waitMs);
    this.#allowed = Math.max(1, this.#running);
    this.#refusal = { failure, at: Date.now() };
  }

  async #waitForTurn(caller: Caller): Promise<void> {
    caller.signal.throwIfAborted();
    this.#queue.add(caller);
    try {
      while (this.#refusal) {
        const { failure, at } = this.#refusal;
        const pauseMs = this.#pausedUntil - Date.now();
        const hasRoom = pauseMs <= 0 && this.#running < this.#allowed + Math.floor(-pauseMs / WIDENING_MS);
        if (hasRoom && this.#first === caller) break;
        caller.since ??= Date.now();
        // One attempt speaks for all that wait, so it also uses up a retry of each.
        const { patienceMs, refusals, retries } = caller;
        if (patienceMs > 0 ? this.#waitedMs(caller, at, true) >= patienceMs : refusals > retries) throw failure;
        tell(caller, failure, Math.max(0, pauseMs));
        await nap(caller, pauseMs > 0 ? pauseMs : WIDENING_MS / 4);
      }
      this.#running++;
    } finally {
      this.#queue.delete(caller);
      this.#first?.nap.wake();
    }
  }
}

/** The wait after a failure that tells nothing about other calls. */
async function backOff(caller: Caller, failure: ModelFailure, until: number): Promise<void> {
  while (Date.now() < until) {
    tell(caller, failure, until - Date.now());
    await nap(caller, until - Date.now());
  }
}

/** Ends early when the caller is woken or is due a reminder. Throws when it is aborted. */
function nap(caller: Caller, ms: number): Promise<void> {
  return caller.nap.take(Math.min(ms, REMINDER_MS), caller.signal);
}

function backoffMs(failures: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS) * (1 + Math.random() / 2);
}

function tell(caller: Caller, { code, message }: ModelFailure, waitMs: number): void {
  const isReminder = caller.toldAt !== undefined;
  if (Date.now() - (caller.toldAt ?? 0) < REMINDER_MS) return;
  caller.toldAt = Date.now();
  caller.onRetry?.({ code, message, waitMs: Math.round(waitMs), ...(isReminder && { isReminder }) });
}

const limitersOf = service((_core: Core) => new Map<string, Limiter>());

export function limiterOf(core: Core, baseUrl: string): Limiter {
  return getOrMake(limitersOf(core), baseUrl, () => new Limiter());
}
