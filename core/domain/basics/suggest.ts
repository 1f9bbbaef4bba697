import { closest, distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const match: string | undefined = closest(word, [...candidates]);
  return match !== undefined && distance(word, match) <= Math.max(2, word.length / 3) ? match : undefined;
}

/** ` Did you mean "x"?`, or nothing when no candidate is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}
