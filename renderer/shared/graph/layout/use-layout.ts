import { useEffect, useMemo, useState } from 'react';
import type { Boxes, Point } from '../geometry.ts';
import type { GraphNode } from '../model.ts';
import { mergeLayout, placeAround } from './around.ts';
import type { LayoutProblem, Positions } from './problem.ts';

let worker: Worker | undefined;

/** Lays out the whole graph afresh, off the main thread. */
export function layOut(problem: LayoutProblem): Promise<Positions> {
  const { promise, resolve, reject } = Promise.withResolvers<Positions>();
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }: MessageEvent<Positions | Error>) => {
    port1.close();
    if (data instanceof Map) resolve(data);
    else reject(data);
  };
  worker ??= new Worker(new URL('./layout.worker.ts', import.meta.url), { type: 'module' });
  worker.postMessage(problem, [port2]);
  return promise;
}

/** Browsers cannot draw much further out than this, so a node that claims to be there counts as unplaced. */
function isReachable({ x, y }: Point): boolean {
  return Math.max(Math.abs(x), Math.abs(y)) <= 5_000_000;
}

/** More new nodes than this get a fresh layout, not a spot each. */
const MAX_NEWCOMERS = 50;

/**
 * Where every node is; nothing until a first layout is ready. A node without a position of its own keeps the one it
 * was given, so that an edit does not shuffle the picture.
 */
export function useLayout(nodes: readonly GraphNode[], problem: LayoutProblem): Boxes | undefined {
  const [given, setGiven] = useState<Positions>(new Map());

  const { fixed, positions, newcomers, wantsLayout } = useMemo(() => {
    const fixed = new Map(
      nodes.flatMap(({ id, position }) => (position && isReachable(position) ? [[id, position] as const] : [])),
    );
    const known = new Map(fixed);
    for (const { id } of nodes) if (!fixed.has(id) && given.has(id)) known.set(id, given.get(id)!);
    const newcomers = nodes.filter(({ id }) => !known.has(id)).map(({ id }) => id);
    const wantsLayout = newcomers.length > (fixed.size === 0 ? 0 : Math.min(MAX_NEWCOMERS, known.size));
    const canPlace = newcomers.length <= Math.min(MAX_NEWCOMERS, known.size);
    const positions = newcomers.length === 0 ? known : canPlace ? placeAround(problem, known) : undefined;
    return { fixed, positions, newcomers, wantsLayout };
  }, [nodes, problem, given]);

  if (positions && !wantsLayout && newcomers.length > 0) {
    setGiven(new Map([...given, ...newcomers.map((id) => [id, positions.get(id)!] as const)]));
  }

  useEffect(() => {
    if (!wantsLayout) return undefined;
    let current = true;
    void layOut(problem)
      .then((layout) => mergeLayout(problem, fixed, layout))
      // A graph that the layout cannot handle is still shown, node by node.
      .catch(() => placeAround(problem, fixed))
      .then((all) => current && setGiven(all));
    return () => {
      current = false;
    };
  }, [wantsLayout, problem, fixed]);

  return useMemo(
    () => positions && new Map(nodes.map(({ id }) => [id, { ...positions.get(id)!, ...problem.size }])),
    [nodes, positions, problem.size],
  );
}
