/** Strangers can make a server remember only so many. */
const MAX_KEYS = 10_000;

/** Gives a function that counts a try, and says whether it is among the first `most` of its key in the period. */
export function rateLimit(most: number, periodMs: number): (key: string) => boolean {
  const counts = new Map<string, { tries: number; until: number }>();
  return (key) => {
    if ((counts.get(key)?.until ?? 0) <= Date.now()) {
      counts.delete(key);
      counts.set(key, { tries: 0, until: Date.now() + periodMs });
    }
    if (counts.size > MAX_KEYS) counts.delete(counts.keys().next().value!);
    return ++counts.get(key)!.tries <= most;
  };
}
