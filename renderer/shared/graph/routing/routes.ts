import {
  borderTowards,
  boundsOf,
  centreOf,
  crosses,
  distance,
  GRID,
  inflate,
  overlaps,
  rectBetween,
  sameRect,
  segmentsOf,
  snap,
} from '../geometry.ts';
import type { Boxes, Point, Rect } from '../geometry.ts';
import type { Direction, GraphEdge } from '../model.ts';
import { placeLabel } from './labels.ts';
import type { PlacedLabel } from './labels.ts';
import { findPath } from './path-finder.ts';
import type { Obstacles } from './path-finder.ts';

export interface Route {
  edge: GraphEdge;
  points: readonly Point[];
  label: PlacedLabel | undefined;
}

/** Whether finding a way round would cost a frame. The more nodes, the more edges there are to route. */
function isTooLong(source: Rect, target: Rect, nodeCount: number): boolean {
  const { width, height } = boundsOf([source, target]);
  return (width / GRID + 16) * (height / GRID + 16) > (nodeCount > 100 ? 3000 : 16_000);
}

/** Right angles through the gaps beside the two ends, whatever lies between. */
function elbowPath(source: Rect, target: Rect): Point[] {
  const [from, to] = [centreOf(source), centreOf(target)];
  const start = { x: from.x, y: source.y + source.height };
  const end = { x: to.x, y: target.y };
  const [below, above] = [start.y + GRID, end.y - GRID];
  if (below === above) return [start, { x: from.x, y: below }, { x: to.x, y: below }, end];
  const beside = to.x < from.x ? target.x + target.width + GRID : target.x - GRID;
  const corners = [
    { x: from.x, y: below },
    { x: beside, y: below },
    { x: beside, y: above },
    { x: to.x, y: above },
  ];
  return [start, ...corners, end];
}

/** Whether an edge may show in `area`, told without routing it. */
export function passesThrough(area: Rect, edge: GraphEdge, boxes: Boxes): boolean {
  const [source, target] = [boxes.get(edge.source), boxes.get(edge.target)];
  if (!source || !target || !overlaps(inflate(boundsOf([source, target]), 2 * GRID), area)) return false;
  return (
    !isTooLong(source, target, boxes.size) ||
    segmentsOf(elbowPath(source, target)).some(([a, b]) => crosses(a, b, area))
  );
}

export function straightPath(source: Rect, target: Rect): [Point, Point] {
  return [borderTowards(source, centreOf(target)), borderTowards(target, centreOf(source))];
}

/** A loop round whichever corner is least in the way. */
function loopPath(box: Rect, { nodes, labels, segments }: Obstacles): Point[] {
  const loops = [2, 3].flatMap((reach) =>
    [1, -1].flatMap((sideX) =>
      [-1, 1].map((sideY) => {
        const corner = { x: box.x + (sideX > 0 ? box.width : 0), y: box.y + (sideY > 0 ? box.height : 0) };
        const inner = snap({ x: corner.x - sideX * GRID * (reach - 1), y: corner.y - sideY * GRID * (reach - 1) });
        const outer = snap({ x: corner.x + sideX * GRID * reach, y: corner.y + sideY * GRID * reach });
        const points = [
          { x: corner.x, y: inner.y },
          { x: outer.x, y: inner.y },
          outer,
          { x: inner.x, y: outer.y },
          { x: inner.x, y: corner.y },
        ];
        const area = rectBetween(inner, { x: outer.x + sideX * 8, y: outer.y + sideY * 8 });
        const solids = [...nodes, ...labels].filter((solid) => solid !== box && overlaps(solid, area));
        return { points, cost: solids.length * 10 + segments.filter(([a, b]) => crosses(a, b, area)).length };
      }),
    ),
  );
  return loops.reduce((best, loop) => (loop.cost < best.cost ? loop : best)).points;
}

function pathOf(source: Rect, target: Rect, obstacles: Obstacles, direction: Direction): Point[] {
  if (source === target) return loopPath(source, obstacles);
  if (isTooLong(source, target, obstacles.nodes.length)) return elbowPath(source, target);
  return findPath(source, target, obstacles, direction);
}

/**
 * Routes edges one by one, the short and forward ones first, each around the nodes and the edges and labels before it.
 * An edge that has a route in `kept` stays where it is.
 */
export function routeEdges(
  edges: readonly GraphEdge[],
  boxes: Boxes,
  direction: Direction,
  kept: ReadonlyMap<string, Route> = new Map(),
): Route[] {
  const obstacles = { nodes: [...boxes.values()], labels: [] as Rect[], segments: [] as [Point, Point][] };
  const routes = new Map<string, Route>();
  function add(route: Route): void {
    routes.set(route.edge.id, route);
    obstacles.segments.push(...segmentsOf(route.points));
    if (route.label) obstacles.labels.push(route.label.box);
  }

  const axis = direction === 'down' ? 'y' : 'x';
  const pending = edges.flatMap((edge) => {
    const route = kept.get(edge.id);
    if (route) add(route);
    const [source, target] = [boxes.get(edge.source), boxes.get(edge.target)];
    if (route || !source || !target) return [];
    const lateness = source === target ? 400 : target[axis] < source[axis] ? 200 : 0;
    return [{ edge, source, target, rank: distance(source, target) + lateness }];
  });
  for (const { edge, source, target } of pending.sort((a, b) => a.rank - b.rank)) {
    const points = pathOf(source, target, obstacles, direction);
    add({ edge, points, label: placeLabel(edge, points, obstacles) });
  }
  return edges.flatMap((edge) => routes.get(edge.id) ?? []);
}

/** The routes that still hold after a change: same text, same ends, and no node moved onto them. */
export function routesToKeep(
  before: { routes: readonly Route[]; boxes: Boxes },
  edges: readonly GraphEdge[],
  boxes: Boxes,
): Map<string, Route> {
  const moved = new Map<string, Rect>();
  if (boxes !== before.boxes) {
    for (const [id, box] of boxes) if (!sameRect(box, before.boxes.get(id))) moved.set(id, box);
  }
  const intruders = [...moved.values()];
  const edgeById = new Map(edges.map((edge) => [edge.id, edge]));
  const kept = new Map<string, Route>();
  for (const route of before.routes) {
    const edge = edgeById.get(route.edge.id);
    if (!edge || moved.has(edge.source) || moved.has(edge.target)) continue;
    if ((['source', 'target', 'label', 'tag'] as const).some((key) => edge[key] !== route.edge[key])) continue;
    const covers = (box: Rect): boolean =>
      (route.label && overlaps(route.label.box, box)) || segmentsOf(route.points).some(([a, b]) => crosses(a, b, box));
    if (intruders.some(covers)) continue;
    const unchanged = edge.tone === route.edge.tone && edge.dashed === route.edge.dashed;
    kept.set(edge.id, unchanged ? route : { ...route, edge });
  }
  return kept;
}
