import { useMemo, useState } from 'react';
import { overlaps } from './geometry.ts';
import type { Boxes, Point, Rect } from './geometry.ts';
import type { Direction, GraphEdge, GraphNode } from './model.ts';
import type { Picture } from './paint.ts';
import { passesThrough, routeEdges, routesToKeep, straightPath } from './routing/routes.ts';
import type { Route } from './routing/routes.ts';

/** A graph up to this size is always drawn whole. */
const WHOLE_GRAPH = { nodes: 60, edges: 150 };
/** With up to this many edges, any change routes them all again, so the picture depends on the graph alone. */
const REROUTE_ALL = 40;
/** With more than this in the drawn area, the graph is painted as one bitmap. */
const MAX_DETAIL = { nodes: 140, edges: 400 };
/** Of a painted graph, this many nodes can still be cards: those selected, and the one under the pointer. */
const MAX_LIFTED = 24;

export interface Drag {
  /** The node under the pointer, and all that move with it. */
  held: string;
  ids: ReadonlySet<string>;
  by: Point;
}

interface SceneInput {
  nodes: readonly GraphNode[];
  edges: readonly GraphEdge[];
  resting: Boxes;
  direction: Direction;
  area: Rect | undefined;
  drag: Drag | undefined;
  selected: ReadonlySet<string>;
  hovered: string | undefined;
}

interface Scene {
  /** Where the nodes are at this moment of a drag. */
  boxes: Boxes;
  /** Whether all of the graph is drawn, in view or not. */
  whole: boolean;
  cards: readonly GraphNode[];
  routes: readonly Route[];
  /** Whether there are too many nodes in view for cards. */
  far: boolean;
  /** What is left to paint. */
  outline: Pick<Picture, 'nodes' | 'edges' | 'boxes'>;
}

function withDrag(resting: Boxes, drag: Drag | undefined): Boxes {
  if (!drag) return resting;
  const boxes = new Map(resting);
  for (const id of drag.ids) {
    const box = resting.get(id);
    if (box) boxes.set(id, { ...box, x: box.x + drag.by.x, y: box.y + drag.by.y });
  }
  return boxes;
}

function edgesIn(area: Rect | undefined, edges: readonly GraphEdge[], boxes: Boxes): GraphEdge[] {
  return area ? edges.filter((edge) => passesThrough(area, edge, boxes)) : [];
}

/** Routes edges, and remembers the result so that a large graph routes only what changed. */
function createRouter(): (edges: readonly GraphEdge[], boxes: Boxes, direction: Direction, whole: boolean) => Route[] {
  let last = { routes: [] as Route[], boxes: new Map() as Boxes };
  return (edges, boxes, direction, whole) => {
    const kept = routesToKeep(last, edges, boxes);
    const unchanged = kept.size === edges.length && kept.size === last.routes.length;
    const afresh = whole && edges.length <= REROUTE_ALL && !unchanged;
    last = { routes: routeEdges(edges, boxes, direction, afresh ? undefined : kept), boxes };
    return last.routes;
  };
}

/** Decides what is drawn, and in how much detail, so that the cost of a frame follows the screen and not the graph. */
export function useScene({ nodes, edges, resting, direction, drag, selected, hovered, ...view }: SceneInput): Scene {
  const whole = nodes.length <= WHOLE_GRAPH.nodes && edges.length <= WHOLE_GRAPH.edges;
  const area = whole ? undefined : view.area;
  const boxes = useMemo(() => withDrag(resting, drag), [resting, drag]);
  const near = useMemo(
    () => (whole ? nodes : nodes.filter(({ id }) => area && overlaps(resting.get(id)!, area))),
    [area, nodes, resting, whole],
  );
  const far = useMemo(
    () => near.length > MAX_DETAIL.nodes || edgesIn(area, edges, resting).length > MAX_DETAIL.edges,
    [area, edges, near, resting],
  );
  const held = drag?.held;
  const lifted = drag && drag.ids.size <= MAX_LIFTED ? drag.ids : undefined;

  const cards = useMemo(() => {
    if (whole) return nodes;
    const shown = new Set(far ? [] : near);
    const isLifted = (id: string): boolean => selected.size <= MAX_LIFTED && selected.has(id);
    return nodes.filter((node) => shown.has(node) || node.id === held || node.id === hovered || isLifted(node.id));
  }, [far, held, hovered, near, nodes, selected, whole]);

  const [route] = useState(createRouter);
  const routes = useMemo(() => {
    if (!far) return route(whole ? edges : edgesIn(area, edges, boxes), boxes, direction, whole);
    return edges.flatMap((edge) => {
      const [source, target] = [boxes.get(edge.source), boxes.get(edge.target)];
      if (!source || !target || source === target || !(lifted?.has(edge.source) || lifted?.has(edge.target))) return [];
      return { edge, points: straightPath(source, target), label: undefined };
    });
  }, [area, boxes, direction, edges, far, lifted, route, whole]);

  // A few dragged nodes are lifted out of the bitmap, so that it is painted once and not on every frame.
  const left = useMemo(() => lifted && new Map([...resting].filter(([id]) => !lifted.has(id))), [lifted, resting]);
  const routed = far ? undefined : routes;
  const unrouted = useMemo(() => {
    const ids = new Set(routed?.map(({ edge }) => edge.id));
    return edges.filter(({ id }) => !ids.has(id));
  }, [edges, routed]);
  // A painted node's square corners would show behind its card.
  const cardless = useMemo(() => (far ? nodes : [...new Set(nodes).difference(new Set(near))]), [far, near, nodes]);
  return { boxes, whole, far, cards, routes, outline: { nodes: cardless, edges: unrouted, boxes: left ?? boxes } };
}
