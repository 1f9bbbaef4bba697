const MAX_ENTRIES = 10_000;

/** What strangers can make a server remember: each entry for a time, and only so many of them. */
export class Expiring<T> {
  readonly #entries = new Map<string, { value: T; until: number }>();
  readonly #lastsMs: number;

  constructor(lastsMs: number) {
    this.#lastsMs = lastsMs;
  }

  set(key: string, value: T): T {
    this.#entries.delete(key);
    this.#entries.set(key, { value, until: Date.now() + this.#lastsMs });
    if (this.#entries.size > MAX_ENTRIES) this.#entries.delete(this.#entries.keys().next().value!);
    return value;
  }

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > Date.now() ? entry.value : undefined;
  }

  take(key: string): T | undefined {
    const value = this.get(key);
    this.#entries.delete(key);
    return value;
  }
}

/** Gives a function that counts a try, and says whether it is among the first `most` of its key in the period. */
export function rateLimit(most: number, periodMs: number): (key: string) => boolean {
  const counts = new Expiring<{ tries: number }>(periodMs);
  return (key) => ++(counts.get(key) ?? counts.set(key, { tries: 0 })).tries <= most;
}
