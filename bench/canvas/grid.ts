export interface Grid {
  nodes: { id: string; x: number; y: number }[];
  edges: { source: string; target: string; label: string }[];
  centre: { id: string; x: number; y: number };
}

/** Nodes on a square grid, with one and a half edges each: a chain, and one to the next row from every second node. */
export function grid(size: number): Grid {
  const columns = Math.ceil(Math.sqrt(size));
  const nodes = Array.from({ length: size }, (_, at) => ({
    id: `n${at}`,
    x: 120 + (at % columns) * 240,
    y: 60 + Math.floor(at / columns) * 120,
  }));
  const edge = (from: number, step: number): Grid['edges'][number] => {
    const to = from + step < size ? from + step : from - step;
    return { source: `n${from}`, target: `n${to}`, label: `on ${to}` };
  };
  const edges = nodes.flatMap((_, at) => (at % 2 === 0 ? [edge(at, 1), edge(at, columns)] : [edge(at, 1)]));
  return { nodes, edges, centre: nodes[Math.floor(size / columns / 2) * columns + Math.floor(columns / 2)]! };
}
