import { contains, crosses, distance, inflate, overlaps, rectAround, segmentsOf, towards } from '../geometry.ts';
import type { Point, Rect, Size } from '../geometry.ts';
import type { GraphEdge } from '../model.ts';
import type { Obstacles } from './path-finder.ts';
import { textWidth, wrapText } from './text.ts';

export const LABEL = { fontSize: 11, lineHeight: 14, paddingX: 7, paddingY: 4 };

interface Shape extends Size {
  lines: string[];
}

export interface PlacedLabel {
  box: Rect;
  lines: string[];
  /** The point of the edge that it belongs to. A label with no room on its edge stands off, and points at it. */
  anchor: Point;
}

/** From roomy to cramped. */
const FORMS = [
  { width: 156, lines: 3, cost: 0 },
  { width: 104, lines: 4, cost: 30 },
  { width: 64, lines: 4, cost: 110 },
];
const STAND_OFFS = [8, 30, 50, 70, 100, 140];
const SAMPLE_SPACING = 10;
/** How far along an edge, either way from its middle, a label may go. */
const REACH = 400;

export function labelShape({ label = '', tag }: GraphEdge, form = FORMS[0]!): Shape | undefined {
  const lines = wrapText(label, LABEL.fontSize, form.width, form.lines);
  const all = tag ? [tag, ...lines] : lines;
  if (all.length === 0) return undefined;
  return {
    lines,
    width: Math.ceil(Math.max(...all.map((line) => textWidth(line, LABEL.fontSize)))) + 2 * LABEL.paddingX + 2,
    height: all.length * LABEL.lineHeight + 2 * LABEL.paddingY,
  };
}

interface Sample {
  point: Point;
  vertical: boolean;
  cost: number;
}

/** Points along a path, the middle first. */
function samplesOf(points: readonly Point[]): Sample[] {
  const segments = segmentsOf(points);
  const total = segments.reduce((sum, [a, b]) => sum + distance(a, b), 0);
  // On a long edge the label stays near the source, where a reader looks for it.
  const middle = Math.min(total / 2, REACH);
  const samples: Sample[] = [];
  let travelled = 0;
  for (const [a, b] of segments) {
    const length = distance(a, b);
    for (let at = Math.min(SAMPLE_SPACING, length / 2); at < length; at += SAMPLE_SPACING) {
      if (travelled + at > middle + REACH) break;
      const nearCorner = Math.max(0, 40 - Math.min(at, length - at));
      const cost = Math.abs(travelled + at - middle) / 6 + nearCorner;
      samples.push({ point: towards(a, b, at), vertical: a.x === b.x, cost });
    }
    travelled += length;
  }
  return samples.sort((a, b) => a.cost - b.cost);
}

/** The best place for an edge's label that is clear of nodes and other labels and, if it can be, of other edges. */
export function placeLabel(edge: GraphEdge, points: readonly Point[], obstacles: Obstacles): PlacedLabel | undefined {
  const samples = samplesOf(points);
  if (!samples[0] || !(edge.label?.trim() || edge.tag)) return undefined;
  const area = inflate(rectAround(samples[0].point, { width: 0, height: 0 }), REACH + 320);
  // The margin round nodes leaves room for an arrowhead.
  const solids = [
    ...obstacles.nodes.filter((node) => overlaps(node, area)).map((node) => inflate(node, 13)),
    ...obstacles.labels.filter((label) => overlaps(label, area)).map((label) => inflate(label, 5)),
  ];
  const segments = obstacles.segments.filter(([a, b]) => crosses(a, b, area));
  let best: PlacedLabel | undefined;
  let lowest = Infinity;

  function consider(centre: Point, anchor: Point, shape: Shape, cost: number): void {
    if (cost >= lowest) return;
    const box = rectAround(centre, shape);
    if (solids.some((solid) => overlaps(solid, box))) return;
    const padded = inflate(box, 4);
    const hidesCorner = points.some((corner) => contains(inflate(box, 12), corner));
    const total = cost + (hidesCorner ? 25 : 0) + (segments.some(([a, b]) => crosses(a, b, padded)) ? 600 : 0);
    if (total < lowest) [best, lowest] = [{ box, lines: shape.lines, anchor }, total];
  }

  for (const form of FORMS) {
    if (form.cost >= lowest) break;
    const shape = labelShape(edge, form)!;
    for (const { point, cost } of samples) consider(point, point, shape, cost + form.cost);
    for (const gap of STAND_OFFS) {
      for (const { point, vertical, cost } of samples) {
        const total = cost + form.cost + 70 + gap;
        if (total >= lowest) break;
        const [dx, dy] = vertical ? [gap + shape.width / 2, 0] : [0, -gap - shape.height / 2];
        consider({ x: point.x + dx, y: point.y + dy }, point, shape, total);
        consider({ x: point.x - dx, y: point.y - dy }, point, shape, total);
      }
    }
  }
  // With no room anywhere, a stub on the edge still opens the text.
  const anchor = samples[0].point;
  return best ?? { box: rectAround(anchor, { width: 22, height: 14 }), lines: [], anchor };
}
