/** Whether a difference between two runs of the same cases is more than chance. Each case is compared only with itself. */

/** How often chance alone may pass for a change. */
const SIGNIFICANCE = 0.05 + 1e-9;
/** The same level, on both sides of a normal curve. */
const CRITICAL_Z = 1.96;

export interface Score {
  passed: number;
  runs: number;
}

export type Pair<T> = readonly [before: T, after: T];

/**
 * Whether the later run passes less often than chance explains: over all the cases, or in one alone. Both are Fisher's
 * exact test. One case must be the more extreme the more cases varied.
 */
export function passesLess(pairs: readonly Pair<Score>[]): boolean {
  const varied = pairs.filter(([a, b]) => a.passed + b.passed > 0 && a.passed + b.passed < a.runs + b.runs);
  return (
    chanceOfSoFew(varied) <= SIGNIFICANCE ||
    varied.some((pair) => chanceOfSoFew([pair]) * varied.length <= SIGNIFICANCE)
  );
}

/** The chance that the later run gets so few of the passes, if each case's are dealt between the two at random. */
function chanceOfSoFew(pairs: readonly Pair<Score>[]): number {
  let totals = [1];
  for (const [before, after] of pairs) {
    const sums = Array.from({ length: totals.length + after.runs }, () => 0);
    const passes = before.passed + after.passed;
    for (let got = 0; got <= after.runs; got++) {
      const chance = (ways(after.runs, got) * ways(before.runs, passes - got)) / ways(before.runs + after.runs, passes);
      for (const [total, sofar] of totals.entries()) sums[total + got]! += sofar * chance;
    }
    totals = sums;
  }
  const observed = pairs.reduce((sum, [, { passed }]) => sum + passed, 0);
  return totals.slice(0, observed + 1).reduce((sum, chance) => sum + chance, 0);
}

function ways(among: number, chosen: number): number {
  if (chosen < 0 || chosen > among) return 0;
  let product = 1;
  for (let index = 1; index <= chosen; index++) product *= (among - chosen + index) / index;
  return product;
}

/** Which way amounts such as costs have moved. It goes by ranks (van Elteren's test), so one slow call decides nothing. */
export function shiftOf(pairs: readonly Pair<readonly number[]>[]): 'higher' | 'lower' | 'noise' {
  let [lead, variance] = [0, 0];
  for (const [before, after] of pairs) {
    const weight = 1 / (before.length + after.length + 1);
    for (const a of before) for (const b of after) lead += (weight * Math.sign(b - a)) / 2;
    variance += (weight * before.length * after.length) / 12;
  }
  if (Math.abs(lead) <= CRITICAL_Z * Math.sqrt(variance)) return 'noise';
  return lead > 0 ? 'higher' : 'lower';
}
