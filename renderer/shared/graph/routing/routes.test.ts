import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { contains, crosses, inflate, overlaps, segmentsOf } from '../geometry.ts';
import { arrange } from '../layout/arrange.ts';
import { routeEdges, routesToKeep } from './routes.ts';
import { textWidth, wrapText } from './text.ts';

const size = { width: 200, height: 80 };
const TEXTS = [
  'Done.',
  'The order is over the limit.',
  'The customer asked twice, or the parcel is more than ten days late.',
];

/** Connected graphs of 5 to 15 nodes, with back edges, loops and parallel edges. */
const graphs = fc.integer({ min: 5, max: 15 }).chain((count) => {
  const node = fc.nat(count - 1);
  const text = fc.constantFrom(...TEXTS);
  return fc
    .tuple(
      fc.array(fc.tuple(fc.nat(2), text), { minLength: count - 1, maxLength: count - 1 }),
      fc.array(fc.tuple(node, node, text), { maxLength: Math.floor(count / 2) }),
    )
    .map(([tree, extra]) => ({
      ids: Array.from({ length: count }, (_, index) => `s${index}`),
      edges: [...tree.map(([back, label], index) => [Math.max(0, index - back), index + 1, label]), ...extra].map(
        ([from, to, label], index) => ({ id: `e${index}`, source: `s${from}`, target: `s${to}`, label }),
      ),
    }));
});

const boxesAt = (positions) => new Map([...positions].map(([id, point]) => [id, { ...point, ...size }]));
const laidOut = ({ ids, edges }) => boxesAt(arrange({ ids, edges, size, direction: 'down' }));
const onLattice = ({ ids }) =>
  boxesAt(ids.map((id, at) => [id, { x: (at % 4) * 283 + 7, y: Math.floor(at / 4) * 190 }]));

describe.each([
  ['laid out', laidOut],
  ['placed off the grid', onLattice],
])('in an ordinary graph, %s', (_, place) => {
  it('joins borders at right angles, and keeps edges and labels from under nodes and labels', () => {
    fc.assert(
      fc.property(graphs, (graph) => {
        const boxes = place(graph);
        const routes = routeEdges(graph.edges, boxes, 'down');
        expect(routes.map(({ edge }) => edge)).toEqual(graph.edges);
        const nodes = [...boxes.values()];
        for (const { edge, points, label } of routes) {
          expect(contains(boxes.get(edge.source), points[0])).toBe(true);
          expect(contains(boxes.get(edge.target), points.at(-1))).toBe(true);
          for (const [a, b] of segmentsOf(points)) {
            expect(a.x === b.x || a.y === b.y).toBe(true);
            expect(nodes.filter((box) => crosses(a, b, inflate(box, -1)))).toEqual([]);
          }
          const others = routes.filter((other) => other.edge !== edge).map((other) => other.label.box);
          expect([...nodes, ...others].filter((box) => overlaps(box, label.box))).toEqual([]);
        }
      }),
      { seed: 5, numRuns: 40 },
    );
  });
});

describe('two nodes', () => {
  const boxes = boxesAt([
    ['a', { x: 0, y: 0 }],
    ['b', { x: 0, y: 200 }],
    ['c', { x: 900, y: 0 }],
  ]);
  const down = { id: 'down', source: 'a', target: 'b', label: TEXTS[1] };

  it('are joined straight through their centres when they line up', () => {
    expect(routeEdges([down], boxes, 'down')[0].points).toEqual([
      { x: 100, y: 80 },
      { x: 100, y: 200 },
    ]);
  });

  it('give parallel and back edges a lane each, clear of the labels of the others', () => {
    const edges = [down, { ...down, id: 'again' }, { id: 'back', source: 'b', target: 'a', label: TEXTS[2] }];
    const routes = routeEdges(edges, boxes, 'down');
    for (const route of routes) {
      const lines = routes.filter((other) => other !== route).flatMap(({ points }) => segmentsOf(points));
      expect(lines.filter(([a, b]) => crosses(a, b, route.label.box))).toEqual([]);
    }
  });

  it('keep their route when another node moves, unless it lands on it', () => {
    const before = { routes: routeEdges([down], boxes, 'down'), boxes };
    const withC = (x, y) => new Map([...boxes, ['c', { x, y, ...size }]]);
    expect(routesToKeep(before, [down], withC(700, 0)).get('down')).toBe(before.routes[0]);
    expect(routesToKeep(before, [down], withC(0, 100)).size).toBe(0);
    expect(routesToKeep(before, [{ ...down, label: 'Changed.' }], boxes).size).toBe(0);
  });
});

it.each(['The parcel is more than ten days late', '荷物が十日以上遅れている場合はこちらへ進みます', 'x'.repeat(500)])(
  'wraps text to its width, and cuts it at the last line: %s',
  (text) => {
    const lines = wrapText(text, 11, 80, 2);
    expect(lines).toHaveLength(2);
    expect(lines[1]).toMatch(/…$/);
    for (const line of lines) expect(textWidth(line, 11)).toBeLessThan(88);
  },
);
