import type { Finding } from '#core/domain/workflow/diagnostics.ts';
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
  const { active, edgesTaken, isTally, uncovered } = overlay;
  return {
    node: (id) =>
      id === active?.state ? STATUS_TONES[active.status] : uncovered?.states.has(id) ? 'warning' : undefined,
    edge({ source, target }) {
      const key = `${source}>${target}`;
      if (uncovered?.edges.has(key)) return { tone: 'warning' };
      const count = countOf(edgesTaken, key);
      return count > 0 ? { tone: 'accent', count: count > 1 || isTally ? count : undefined } : undefined;
    },
  };
}

/** Adds the routes that break a guarantee, or may. They show over the path of a session, but not over where it is. */
export function withRoutes(marks: Marks | undefined, problems: readonly Finding[]): Marks | undefined {
  const tones = new Map<string, Tone>();
  for (const { severity, route = [] } of problems) {
    for (const key of route.flatMap(({ from, to }) => (from === to ? [to] : [to, `${from}>${to}`])))
      if (severity === 'error' || !tones.has(key)) tones.set(key, severity === 'error' ? 'danger' : 'warning');
  }
  if (tones.size === 0) return marks;
  return {
    node: (id) => marks?.node?.(id) ?? tones.get(id),
    edge(edge) {
      const tone = tones.get(`${edge.source}>${edge.target}`);
      return tone ? { tone } : marks?.edge?.(edge);
    },
  };
}
