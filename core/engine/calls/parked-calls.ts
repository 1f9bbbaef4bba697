import { once } from 'node:events';
import { Suspension } from '../session/parking.ts';

/**
 * The calls of one run of a script whose sub-workflows have parked. They stay unanswered while the script does all
 * else that it can. Then the session parks, and the script runs again once one of them has had its answer.
 */
export class ParkedCalls {
  readonly #onWait: (openCalls: number) => void;
  readonly #suspend: (suspension: Suspension) => void;
  readonly #suspensions: Suspension[] = [];
  /** How many calls the script waits for. Absent while it runs, or is about to. */
  #open?: number;

  /** `onWait` is told of the open calls that are not parked. */
  constructor(onWait: (openCalls: number) => void, suspend: (suspension: Suspension) => void) {
    this.#onWait = onWait;
    this.#suspend = suspend;
  }

  /** The call's result, or the park of its sub-workflow, which is kept back until the script has been `stopped`. */
  async holding<T>(call: Promise<T>, stopped: AbortSignal): Promise<T> {
    this.#open = undefined;
    try {
      const result = await call;
      this.#open = undefined;
      return result;
    } catch (error) {
      if (!(error instanceof Suspension && error.park.delegation)) throw error;
      this.#suspensions.push(error);
      if (this.#open !== undefined) this.onWait(this.#open);
      if (!stopped.aborted) await once(stopped, 'abort');
      throw error;
    }
  }

  onWait(openCalls: number): void {
    this.#open = openCalls;
    const [first] = this.#suspensions;
    if (!first || openCalls > this.#suspensions.length) return this.#onWait(openCalls - this.#suspensions.length);
    // Only the park that the root presents has a timer, so the one that is due first goes first.
    const [soonest = first] = this.#suspensions.filter(dueAt).sort((a, b) => dueAt(a).localeCompare(dueAt(b)));
    this.#suspend(soonest);
  }
}

function dueAt({ park }: Suspension): string {
  return (park.kind === 'input' && park.resumeAt) || '';
}
