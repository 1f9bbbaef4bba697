export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Point, Size {}

/** Where each node is, by id. */
export type Boxes = ReadonlyMap<string, Rect>;

/** Nodes snap to this grid and edges run along it. */
export const GRID = 20;

export function snap({ x, y }: Point): Point {
  // Adding zero turns -0, which YAML would write out, into 0.
  return { x: Math.round(x / GRID) * GRID + 0, y: Math.round(y / GRID) * GRID + 0 };
}

export function centreOf(rect: Rect): Point {
  return { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
}

export function rectAround(centre: Point, { width, height }: Size): Rect {
  return { x: centre.x - width / 2, y: centre.y - height / 2, width, height };
}

export function rectBetween(a: Point, b: Point): Rect {
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}

export function inflate(rect: Rect, by: number): Rect {
  return { x: rect.x - by, y: rect.y - by, width: rect.width + 2 * by, height: rect.height + 2 * by };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function contains(outer: Rect, { x, y, width = 0, height = 0 }: Point & Partial<Size>): boolean {
  return x >= outer.x && y >= outer.y && x + width <= outer.x + outer.width && y + height <= outer.y + outer.height;
}

export function sameRect(a: Rect | undefined, b: Rect | undefined): boolean {
  return a?.x === b?.x && a?.y === b?.y && a?.width === b?.width && a?.height === b?.height;
}

export function boundsOf(rects: Iterable<Rect>): Rect {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const rect of rects) {
    left = Math.min(left, rect.x);
    top = Math.min(top, rect.y);
    right = Math.max(right, rect.x + rect.width);
    bottom = Math.max(bottom, rect.y + rect.height);
  }
  if (left === Infinity) return { x: 0, y: 0, width: 0, height: 0 };
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Where the line from the centre of `rect` towards `point` leaves it. */
export function borderTowards(rect: Rect, point: Point): Point {
  const centre = centreOf(rect);
  const [dx, dy] = [point.x - centre.x, point.y - centre.y];
  const share = Math.min(1, rect.width / 2 / Math.abs(dx), rect.height / 2 / Math.abs(dy));
  return { x: centre.x + dx * share, y: centre.y + dy * share };
}

/** Whether the segment from `a` to `b` passes through `rect`. */
export function crosses(a: Point, b: Point, rect: Rect): boolean {
  if (!overlaps(rectBetween(a, b), rect)) return false;
  const centre = centreOf(rect);
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const reach = (Math.abs(dy) * rect.width + Math.abs(dx) * rect.height) / 2;
  return Math.abs(dy * (centre.x - a.x) - dx * (centre.y - a.y)) <= reach;
}

export function segmentsOf(points: readonly Point[]): [Point, Point][] {
  return points.slice(1).map((point, index) => [points[index]!, point]);
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** The point `length` along the way from `from` to `to`. */
export function towards(from: Point, to: Point, length: number): Point {
  const share = length / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** The topmost node at a point. */
export function nodeAt(boxes: Boxes, point: Point, tolerance = 0): string | undefined {
  let found: string | undefined;
  for (const [id, box] of boxes) if (contains(tolerance ? inflate(box, tolerance) : box, point)) found = id;
  return found;
}
