import { diff3Merge, diffComm } from 'node-diff3';

export type Side = 'mine' | 'theirs';

/** Lines that both sides changed, each in its own way. */
export type Collision = Record<Side, string>;

/** A merged text in parts: what is settled, and what is left to choose. */
export type Merge = (string | Collision)[];

const linesOf = (text: string): string[] => text.split(/(?<=\n)/).filter(Boolean);

/** Merges two texts that were edited from `base`. With no base to tell who changed what, every difference collides. */
export function mergeTexts(mine: string, base: string | undefined, theirs: string): Merge {
  if (base === undefined) {
    return diffComm(linesOf(mine), linesOf(theirs)).map((part) =>
      part.common ? part.common.join('') : { mine: part.buffer1.join(''), theirs: part.buffer2.join('') },
    );
  }
  // An editor that converts line endings has not changed every line.
  const endingOf = (text: string): string | undefined => (/(?<!\r)\n/.test(text) ? '\n' : /\r\n/.exec(text)?.[0]);
  const ending = endingOf(theirs);
  const alike = (text: string): string =>
    ending && ending !== endingOf(base) ? text.replaceAll(/\r?\n/g, ending) : text;
  return diff3Merge(linesOf(alike(mine)), linesOf(alike(base)), linesOf(theirs)).map(({ ok, conflict }) =>
    conflict ? (lineByLine(conflict) ?? { mine: conflict.a.join(''), theirs: conflict.b.join('') }) : ok.join(''),
  );
}

/** Changes to lines that merely touch count as one conflict, though no line was changed twice. */
function lineByLine({ a, o, b }: Record<'a' | 'o' | 'b', string[]>): string | undefined {
  if (a.length !== o.length || b.length !== o.length) return undefined;
  const lines = o.map((line, index) => {
    const changed = new Set([a[index], b[index]]).difference(new Set([line]));
    return changed.size > 1 ? undefined : ([...changed][0] ?? line);
  });
  return lines.includes(undefined) ? undefined : lines.join('');
}

/** The text of a merge, with one side chosen at each collision, by its number. */
export function settle(merge: Merge, choose: (collision: number) => Side): string {
  let collision = 0;
  return merge.map((part) => (typeof part === 'string' ? part : part[choose(collision++)])).join('');
}

/** The merged text, unless lines collide. */
export function mergeCleanly(mine: string, base: string | undefined, theirs: string): string | undefined {
  const merge = mergeTexts(mine, base, theirs);
  return merge.every((part) => typeof part === 'string') ? merge.join('') : undefined;
}
