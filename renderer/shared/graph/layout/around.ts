import { boundsOf, GRID, inflate, overlaps, snap } from '../geometry.ts';
import type { Point, Rect } from '../geometry.ts';
import { pitchOf } from './problem.ts';
import type { LayoutProblem, Positions } from './problem.ts';

/** The spot nearest to `wanted` that is clear of `taken`, looking across the flow first and then further along it. */
export function freeSpot(problem: LayoutProblem, wanted: Point, taken: readonly Rect[]): Point {
  const pitch = pitchOf(problem);
  for (let depth = 0; ; depth++) {
    for (const side of [0, 1, -1, 2, -2, 3, -3]) {
      const [columns, rows] = problem.direction === 'down' ? [side, depth] : [depth, side];
      const spot = snap({ x: wanted.x + columns * pitch.x, y: wanted.y + rows * pitch.y });
      const room = inflate({ ...spot, ...problem.size }, 1.5 * GRID);
      if (!taken.some((box) => overlaps(box, room))) return spot;
    }
  }
}

/** One step along the flow from `point`, or against it. */
export function stepFrom(problem: LayoutProblem, point: Point, steps: 1 | -1): Point {
  const pitch = pitchOf(problem);
  return problem.direction === 'down'
    ? { x: point.x, y: point.y + steps * pitch.y }
    : { x: point.x + steps * pitch.x, y: point.y };
}

/** Gives each node that `known` lacks a free spot: the one that `hints` suggests, or else one beside a neighbour. */
export function placeAround(problem: LayoutProblem, known: Positions, hints?: Positions): Positions {
  const positions = new Map(known);
  const taken = [...known.values()].map((point) => ({ ...point, ...problem.size }));
  const bounds = boundsOf(taken);
  const incoming = Map.groupBy(problem.edges, (edge) => edge.target);
  const outgoing = Map.groupBy(problem.edges, (edge) => edge.source);

  function besideNeighbour(id: string): Point | undefined {
    const source = incoming.get(id)?.find((edge) => positions.has(edge.source))?.source;
    if (source !== undefined) return stepFrom(problem, positions.get(source)!, 1);
    const target = outgoing.get(id)?.find((edge) => positions.has(edge.target))?.target;
    return target === undefined ? undefined : stepFrom(problem, positions.get(target)!, -1);
  }

  const pending = new Set(problem.ids.filter((id) => !known.has(id)));
  while (pending.size > 0) {
    const id = (hints ? undefined : pending.values().find(besideNeighbour)) ?? pending.values().next().value!;
    const wanted = hints?.get(id) ?? besideNeighbour(id) ?? { x: bounds.x, y: bounds.y + bounds.height + 5 * GRID };
    const spot = freeSpot(problem, wanted, taken);
    positions.set(id, spot);
    taken.push({ ...spot, ...problem.size });
    pending.delete(id);
  }
  return positions;
}

/**
 * Completes a few fixed positions from a layout of the whole graph. The layout stays where it is when the fixed nodes
 * are near it, so that dragging one node of an unplaced graph leaves the others where they were, also when reopened.
 */
export function mergeLayout(problem: LayoutProblem, fixed: Positions, layout: Positions): Positions {
  const [first] = fixed;
  if (!first) return layout;
  const boundsOfAll = (positions: Positions): Rect =>
    boundsOf(positions.values().map((point) => ({ ...point, ...problem.size })));
  if (overlaps(inflate(boundsOfAll(layout), 30 * GRID), boundsOfAll(fixed))) return placeAround(problem, fixed, layout);
  const [id, actual] = first;
  const [dx, dy] = [actual.x - layout.get(id)!.x, actual.y - layout.get(id)!.y];
  return placeAround(problem, fixed, new Map([...layout].map(([key, { x, y }]) => [key, { x: x + dx, y: y + dy }])));
}
