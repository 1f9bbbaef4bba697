export type Change = 'added' | 'changed' | 'removed';

export interface FileChange {
  path: string;
  change: Change;
}

/** How one map of digests differs from an earlier one: `x` changed, `+x` was added, `-x` was removed. */
export function differences(before: Record<string, string>, after: Record<string, string>): string[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].sort().flatMap((name) => {
    if (!Object.hasOwn(before, name)) return `+${name}`;
    if (!Object.hasOwn(after, name)) return `-${name}`;
    return before[name] === after[name] ? [] : name;
  });
}

const MAX_NAMED = 10;

export function listBriefly(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return names.slice(0, MAX_NAMED).join(', ') + more;
}
