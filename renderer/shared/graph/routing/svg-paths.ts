import { borderTowards, contains, distance, towards } from '../geometry.ts';
import type { Point } from '../geometry.ts';
import type { PlacedLabel } from './labels.ts';

const CORNER_RADIUS = 12;
const ARROW_LENGTH = 9;

const at = ({ x, y }: Point): string => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;

/** A line through the points, with round corners, that stops where its arrowhead begins. */
export function linePath(points: readonly Point[]): string {
  const corners = points.slice(1, -1).map((corner, index) => {
    const [before, after] = [points[index]!, points[index + 2]!];
    const radius = Math.min(CORNER_RADIUS, distance(before, corner) / 2, distance(corner, after) / 2);
    return `L${at(towards(corner, before, radius))}Q${at(corner)} ${at(towards(corner, after, radius))}`;
  });
  return `M${at(points[0]!)}${corners.join('')}L${at(towards(points.at(-1)!, points.at(-2)!, ARROW_LENGTH - 1))}`;
}

export function arrowPath(points: readonly Point[]): string {
  const tip = points.at(-1)!;
  const base = towards(tip, points.at(-2)!, ARROW_LENGTH);
  const [dx, dy] = [(tip.y - base.y) / 2, (base.x - tip.x) / 2];
  return `M${at(tip)}L${at({ x: base.x + dx, y: base.y + dy })}L${at({ x: base.x - dx, y: base.y - dy })}Z`;
}

/** The line from a label that stands off to its edge. */
export function leaderPath({ box, anchor }: PlacedLabel): string | undefined {
  return contains(box, anchor) ? undefined : `M${at(anchor)}L${at(borderTowards(box, anchor))}`;
}
