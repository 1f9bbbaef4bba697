import { Graph, layout } from '@dagrejs/dagre';
import { boundsOf, snap } from '../geometry.ts';
import { labelShape } from '../routing/labels.ts';
import type { LayoutProblem, Positions } from './problem.ts';
import { layOutInRanks } from './ranks.ts';

/** Dagre's time grows much faster than the graph: past this many nodes and edges it would keep the user waiting. */
const DAGRE_LIMIT = 200;

function layOutWithDagre({ ids, edges, size, direction }: LayoutProblem): Positions {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: direction === 'down' ? 'TB' : 'LR', nodesep: 50, edgesep: 30, ranksep: 64 });
  // Dagre keys plain objects by name, so a node called `constructor` must not reach it.
  const names = new Map(ids.map((id, index) => [id, `n${index}`]));
  for (const name of names.values()) graph.setNode(name, { ...size });
  edges.forEach((edge, index) => {
    const { width = 0, height = 0 } = labelShape(edge) ?? {};
    const weight = edge.dashed ? 1 : 3;
    graph.setEdge(
      names.get(edge.source)!,
      names.get(edge.target)!,
      { width, height, weight, labelpos: 'c' },
      `e${index}`,
    );
  });
  layout(graph);
  return new Map(
    [...names].map(([id, name]) => {
      const { x, y } = graph.node(name);
      return [id, snap({ x: x - size.width / 2, y: y - size.height / 2 })];
    }),
  );
}

/** So long and thin that nothing could be read with all of it in view. */
function isRibbon(positions: Positions, { size }: LayoutProblem): boolean {
  const { width, height } = boundsOf(positions.values().map((point) => ({ ...point, ...size })));
  const [breadth, length] = [Math.min(width, height), Math.max(width, height)];
  return length > 1800 && length > 5 * breadth;
}

/** A position for every node. Put the node where the flow starts first: cycles are broken from there. */
export function arrange(problem: LayoutProblem): Positions {
  const ids = new Set(problem.ids);
  const edges = problem.edges.filter(({ source, target }) => source !== target && ids.has(source) && ids.has(target));
  const neat = ids.size + edges.length <= DAGRE_LIMIT ? layOutWithDagre({ ...problem, edges }) : undefined;
  return neat && !isRibbon(neat, problem) ? neat : layOutInRanks({ ...problem, edges });
}
