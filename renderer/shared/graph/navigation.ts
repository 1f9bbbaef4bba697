import { centreOf } from './geometry.ts';
import type { Boxes, Point } from './geometry.ts';

export const ARROWS: Readonly<Record<string, Point>> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** The nearest node in a direction, preferring one that is straight ahead. */
export function nodeTowards(boxes: Boxes, from: string, heading: Point): string | undefined {
  const origin = centreOf(boxes.get(from)!);
  let best: { id?: string; cost: number } = { cost: Infinity };
  for (const [id, box] of boxes) {
    const { x, y } = centreOf(box);
    const ahead = (x - origin.x) * heading.x + (y - origin.y) * heading.y;
    const aside = Math.abs((x - origin.x) * heading.y + (y - origin.y) * heading.x);
    if (ahead > 0 && ahead + 2 * aside < best.cost) best = { id, cost: ahead + 2 * aside };
  }
  return best.id;
}
