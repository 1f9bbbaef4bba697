import { useEffect } from 'react';
import type { Covered } from '#core/domain/experiments/case-results.ts';
import { type Overlay, useOverlays } from '../diagram/overlay.ts';

/** Marks `missed` on the workflow's canvas for as long as the caller is mounted. */
export function useCoverageOverlay(workflow: string, missed?: Covered): void {
  useEffect(() => {
    if (!missed) return undefined;
    const paint = (uncovered: Overlay['uncovered']): void => {
      const overlay = useOverlays.getState()[workflow];
      if (overlay?.uncovered !== uncovered)
        useOverlays.setState({ [workflow]: { visits: {}, edgesTaken: {}, ...overlay, uncovered } });
    };
    const uncovered = { states: new Set(missed.states), edges: new Set(missed.edges) };
    paint(uncovered);
    // A session that moves replaces the whole overlay.
    const unsubscribe = useOverlays.subscribe(() => paint(uncovered));
    return () => {
      unsubscribe();
      paint(undefined);
    };
  }, [workflow, missed]);
}
