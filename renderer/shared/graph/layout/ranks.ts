import { snap } from '../geometry.ts';
import type { Point } from '../geometry.ts';
import { pitchOf } from './problem.ts';
import type { LayoutProblem, Positions } from './problem.ts';

/**
 * Puts each node one rank after its sources, in linear time. Where a cycle holds everything up, the node that has
 * waited longest goes next. A rank lists its nodes in the order of their sources, which keeps most edges apart.
 */
function ranksOf({ ids, edges }: LayoutProblem): string[][] {
  const outgoing = Map.groupBy(edges, (edge) => edge.source);
  const waitingFor = new Map(ids.map((id) => [id, 0]));
  for (const { target } of edges) waitingFor.set(target, waitingFor.get(target)! + 1);
  const unranked = new Set(ids);
  const reached = new Set<string>();
  const ranks: string[][] = [];
  let ready = ids.filter((id) => waitingFor.get(id) === 0);
  while (unranked.size > 0) {
    const rank = ready.length > 0 ? ready : [(reached.size > 0 ? reached : unranked).values().next().value!];
    for (const id of rank) {
      unranked.delete(id);
      reached.delete(id);
    }
    ready = [];
    for (const { target } of rank.flatMap((id) => outgoing.get(id) ?? [])) {
      if (!unranked.has(target)) continue;
      reached.add(target);
      waitingFor.set(target, waitingFor.get(target)! - 1);
      if (waitingFor.get(target) === 0) ready.push(target);
    }
    ranks.push(rank);
  }
  return ranks;
}

function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** A layout for large graphs. Wide ranks wrap and a long run of ranks snakes, so that the whole is about square. */
export function layOutInRanks(problem: LayoutProblem): Positions {
  const pitch = pitchOf(problem);
  const [along, across] = problem.direction === 'down' ? [pitch.y, pitch.x] : [pitch.x, pitch.y];
  const widest = Math.ceil(Math.sqrt((problem.ids.length * along) / across) * 1.3);
  const rows = ranksOf(problem).flatMap((rank) => chunks(rank, widest));
  const meanWidth = problem.ids.length / rows.length + 1;
  const rowsPerBand = Math.max(widest, Math.ceil(Math.sqrt((rows.length * meanWidth * across) / along)));
  const positions = new Map<string, Point>();
  let offset = 0;
  chunks(rows, rowsPerBand).forEach((band, bandIndex) => {
    const width = Math.max(...band.map((row) => row.length));
    band.forEach((row, rowIndex) => {
      const depth = (bandIndex % 2 === 0 ? rowIndex : rowsPerBand - 1 - rowIndex) * along;
      row.forEach((id, index) => {
        const side = (offset + (width - row.length) / 2 + index) * across;
        positions.set(id, snap(problem.direction === 'down' ? { x: side, y: depth } : { x: depth, y: side }));
      });
    });
    offset += width + 0.5;
  });
  return positions;
}
