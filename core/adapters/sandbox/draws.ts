import { getRandomValues } from 'node:crypto';
import type { Draws } from '#core/domain/session/events.ts';

export function newSeed(): Draws['seed'] {
  return [...getRandomValues(new Int32Array(4))];
}

/** The clock and the random numbers of one slice of a script. It uses up the `Draws` that it is given, in place. */
export class Drawing {
  /** The new readings of the clock. Absent while the script has drawn nothing at all. */
  fresh?: Draws['clock'];
  readonly #left: Draws;

  constructor(left: Draws) {
    this.#left = left;
  }

  /** What an earlier run read, for as long as that lasts, and then the real time. */
  now(): number {
    const [earlier] = this.#left.clock;
    if (earlier) {
      if (--earlier[1] <= 0) this.#left.clock.shift();
      return earlier[0];
    }
    const time = Date.now();
    const last = (this.fresh ??= []).at(-1);
    if (last?.[0] === time) last[1]++;
    else this.fresh.push([time, 1]);
    return time;
  }

  random(): number {
    this.fresh ??= [];
    return ((this.#next() >>> 5) * 2 ** 26 + (this.#next() >>> 6)) / 2 ** 53;
  }

  /** Chris Doty-Humphrey's sfc32. Its 128 bits of state are enough for a script to make ids of. */
  #next(): number {
    const [a = 0, b = 0, c = 0, counter = 0] = this.#left.seed;
    const result = (a + b + counter) | 0;
    this.#left.seed = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + result) | 0, (counter + 1) | 0];
    return result;
  }
}
