import { boundsOf, GRID, inflate, overlaps, rectBetween } from '../geometry.ts';
import type { Point, Rect } from '../geometry.ts';
import type { Direction } from '../model.ts';

/** What a new edge should keep clear of. */
export interface Obstacles {
  nodes: readonly Rect[];
  labels: readonly Rect[];
  segments: readonly (readonly [Point, Point])[];
}

/** Nothing is forbidden, so a path always exists, even between nodes that overlap. */
const COST = { step: 2, nearNode: 2, offCentre: 3, offFlow: 3, bend: 7, crossing: 9, shared: 40, label: 60, node: 500 };

/** Headings are numbered right, down, left, up: an odd one is vertical, and `heading ^ 2` is its opposite. */
const DX = [1, 0, -1, 0];
const DY = [0, 1, 0, -1];
const CLEARANCE = 9;

interface Port {
  /** The first grid point outside the node, and the point on its border. */
  outside: Point;
  border: Point;
  heading: number;
  cost: number;
}

function portsOf(box: Rect, preferred: number): Port[] {
  return [0, 1, 2, 3].flatMap((heading) => {
    const vertical = heading % 2 === 1;
    const [start, length] = vertical ? [box.x, box.width] : [box.y, box.height];
    const side = [box.x + box.width, box.y + box.height, box.x, box.y][heading]!;
    const out = GRID * (heading < 2 ? Math.ceil((side + 14) / GRID) : Math.floor((side - 14) / GRID));
    const ports: Port[] = [];
    for (let at = GRID * Math.ceil((start + 10) / GRID); at <= start + length - 10; at += GRID) {
      const offCentre = Math.round((Math.abs(at - start - length / 2) / GRID) * COST.offCentre);
      ports.push({
        outside: vertical ? { x: at, y: out } : { x: out, y: at },
        border: vertical ? { x: at, y: side } : { x: side, y: at },
        heading,
        cost: offCentre + (heading === preferred ? 0 : COST.offFlow),
      });
    }
    return ports;
  });
}

/** The grid points of an area, each with the price of passing it horizontally and vertically. */
class Field {
  readonly left: number;
  readonly top: number;
  readonly columns: number;
  readonly rows: number;
  readonly prices: Uint16Array;

  constructor(area: Rect, { nodes, labels, segments }: Obstacles) {
    this.left = Math.floor(area.x / GRID);
    this.top = Math.floor(area.y / GRID);
    this.columns = Math.ceil(area.width / GRID) + 2;
    this.rows = Math.ceil(area.height / GRID) + 2;
    this.prices = new Uint16Array(this.columns * this.rows * 2);
    for (const node of nodes) {
      if (!overlaps(node, area)) continue;
      this.#charge(inflate(node, CLEARANCE), COST.node, COST.node);
      this.#charge(inflate(node, CLEARANCE + GRID), COST.nearNode, COST.nearNode);
    }
    for (const label of labels) this.#charge(inflate(label, 6), COST.label, COST.label);
    for (const [a, b] of segments) {
      if (a.y === b.y) this.#charge(inflate(rectBetween(a, b), 4), COST.shared, COST.crossing);
      else if (a.x === b.x) this.#charge(inflate(rectBetween(a, b), 4), COST.crossing, COST.shared);
    }
  }

  cellOf({ x, y }: Point): number {
    return (y / GRID - this.top) * this.columns + (x / GRID - this.left);
  }

  pointOf(cell: number): Point {
    return { x: ((cell % this.columns) + this.left) * GRID, y: (Math.floor(cell / this.columns) + this.top) * GRID };
  }

  price(cell: number, heading: number): number {
    return this.prices[cell * 2 + (heading & 1)]!;
  }

  #charge(rect: Rect, horizontal: number, vertical: number): void {
    const first = Math.max(0, Math.ceil(rect.x / GRID) - this.left);
    const last = Math.min(this.columns - 1, Math.floor((rect.x + rect.width) / GRID) - this.left);
    const lastRow = Math.min(this.rows - 1, Math.floor((rect.y + rect.height) / GRID) - this.top);
    for (let row = Math.max(0, Math.ceil(rect.y / GRID) - this.top); row <= lastRow; row++) {
      for (let cell = row * this.columns + first; cell <= row * this.columns + last; cell++) {
        this.prices[cell * 2]! += horizontal;
        this.prices[cell * 2 + 1]! += vertical;
      }
    }
  }
}

/** A* over (grid point, heading). Costs are small integers, so the queue is an array of buckets. */
function search(field: Field, exits: Port[], entries: Port[]): { points: Point[]; cost: number } {
  const { columns, rows } = field;
  const goal = boundsOf(entries.map((port) => rectBetween(port.outside, port.outside)));
  const [left, top] = [goal.x / GRID - field.left, goal.y / GRID - field.top];
  const [right, bottom] = [left + goal.width / GRID, top + goal.height / GRID];
  const entryAt = new Map(entries.map((port) => [field.cellOf(port.outside), port]));
  const costs = new Int32Array(columns * rows * 4).fill(2 ** 30);
  const cameFrom = new Int32Array(costs.length);
  const settled = new Uint8Array(costs.length);
  const buckets: (number[] | undefined)[] = [];

  function reach(cell: number, heading: number, cost: number, from: number): void {
    const state = cell * 4 + heading;
    if (cost >= costs[state]!) return;
    costs[state] = cost;
    cameFrom[state] = from;
    const [column, row] = [cell % columns, (cell / columns) | 0];
    const remaining = Math.max(0, left - column, column - right) + Math.max(0, top - row, row - bottom);
    (buckets[cost + remaining * COST.step] ??= []).push(state);
  }

  exits.forEach((port, index) => {
    const cell = field.cellOf(port.outside);
    reach(cell, port.heading, port.cost + field.price(cell, port.heading), -1 - index);
  });

  let best = { cost: Infinity, state: 0, entry: entries[0]! };
  for (let estimate = 0; estimate < buckets.length && estimate < best.cost; estimate++) {
    for (let state = buckets[estimate]?.pop(); state !== undefined; state = buckets[estimate]?.pop()) {
      if (settled[state]) continue;
      settled[state] = 1;
      const cell = state >> 2;
      const heading = state & 3;
      const entry = entryAt.get(cell);
      for (let next = 0; next < 4; next++) {
        if (next === (heading ^ 2)) continue;
        const cost = costs[state]! + (next === heading ? 0 : COST.bend + field.price(cell, next));
        if (entry?.heading === (next ^ 2) && cost + entry.cost < best.cost) {
          best = { cost: cost + entry.cost, state, entry };
        }
        const column = (cell % columns) + DX[next]!;
        const row = ((cell / columns) | 0) + DY[next]!;
        if (column < 0 || row < 0 || column >= columns || row >= rows) continue;
        const neighbour = row * columns + column;
        reach(neighbour, next, cost + COST.step + field.price(neighbour, next), state);
      }
    }
  }

  const points = [best.entry.border];
  let heading = best.entry.heading ^ 2;
  let state = best.state;
  for (; state >= 0; state = cameFrom[state]!) {
    if ((state & 3) !== heading) points.push(field.pointOf(state >> 2));
    heading = state & 3;
  }
  points.push(exits[-1 - state]!.border);
  return { points: points.reverse(), cost: best.cost };
}

/** The corners of the cheapest right-angled path from the border of `source` to the border of `target`. */
export function findPath(source: Rect, target: Rect, obstacles: Obstacles, direction: Direction): Point[] {
  const flow = direction === 'down' ? 1 : 0;
  const within = (margin: number): ReturnType<typeof search> =>
    search(
      new Field(inflate(boundsOf([source, target]), margin), obstacles),
      portsOf(source, flow),
      portsOf(target, flow ^ 2),
    );
  const near = within(8 * GRID);
  return near.cost < COST.node / 2 ? near.points : within(24 * GRID).points;
}
