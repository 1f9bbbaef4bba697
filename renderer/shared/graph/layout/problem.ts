import type { Point, Size } from '../geometry.ts';
import type { Direction, GraphEdge } from '../model.ts';

/** All that a layout depends on. It is plain data, so that it can go to the worker. */
export interface LayoutProblem {
  ids: readonly string[];
  edges: readonly GraphEdge[];
  size: Size;
  direction: Direction;
}

export type Positions = ReadonlyMap<string, Point>;

/** From one node to the next, with room between them for edges and their labels. */
export function pitchOf({ size, direction, edges }: LayoutProblem): Point {
  const labelled = edges.some((edge) => edge.label);
  return direction === 'down'
    ? { x: size.width + 60, y: size.height + (labelled ? 100 : 60) }
    : { x: size.width + (labelled ? 220 : 100), y: size.height + 40 };
}
