import type { Tone } from '../controls/badge.tsx';
import type { Marks } from '../graph/model.ts';
import type { Overlay } from './overlay.ts';

export type ActiveStatus = NonNullable<Overlay['active']>['status'];

export const STATUS_TONES: Readonly<Record<ActiveStatus, Tone>> = {
  running: 'accent',
  waiting: 'warning',
  paused: 'warning',
  completed: 'success',
  failed: 'danger',
};

/** A state may be called `constructor`. */
export function countOf(counts: Readonly<Record<string, number>> | undefined, key: string): number {
  return counts && Object.hasOwn(counts, key) ? counts[key]! : 0;
}

/** The active state, the path taken, and what no case covers. */
export function marksOf(overlay: Overlay | undefined): Marks | undefined {
  if (!overlay) return undefined;
  const { active, edgesTaken, uncovered } = overlay;
  return {
    node: (id) =>
      id === active?.state ? STATUS_TONES[active.status] : uncovered?.states.has(id) ? 'warning' : undefined,
    edge({ source, target }) {
      const key = `${source}>${target}`;
      if (uncovered?.edges.has(key)) return { tone: 'warning' };
      const count = countOf(edgesTaken, key);
      return count > 0 ? { tone: 'accent', count } : undefined;
    },
  };
}
