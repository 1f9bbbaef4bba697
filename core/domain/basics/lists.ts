/** How many items at the start of two lists are the very same. */
export function sharedStart(one: readonly unknown[], other: readonly unknown[]): number {
  const most = Math.min(one.length, other.length);
  let count = 0;
  // `===` would fetch each item from memory, to see whether it is a number or a text.
  while (count < most && Object.is(one[count], other[count])) count++;
  return count;
}
