import { expect, it } from 'vitest';
import { boundsOf, overlaps } from '../geometry.ts';
import { mergeLayout, placeAround } from './around.ts';
import { arrange } from './arrange.ts';

const size = { width: 200, height: 80 };

function problemOf(count, pairs) {
  const edges = pairs.map(([from, to], index) => ({ id: `e${index}`, source: `s${from}`, target: `s${to}` }));
  return { ids: Array.from({ length: count }, (_, index) => `s${index}`), edges, size, direction: 'down' };
}

const range = (count) => Array.from({ length: count }, (_, index) => index);
const chain = (count) => range(count - 1).map((index) => [index, index + 1]);
const boxesOf = (positions) => [...positions.values()].map((point) => ({ ...point, ...size }));

function expectApart(problem, positions) {
  expect(new Set(positions.keys())).toEqual(new Set(problem.ids));
  const boxes = boxesOf(positions);
  expect(boxes.filter((box, index) => boxes.some((other, at) => at < index && overlaps(box, other)))).toEqual([]);
}

it('starts a cycle at its first node', () => {
  const positions = arrange(problemOf(4, [...chain(4), [3, 0], [2, 2]]));
  const depths = range(4).map((index) => positions.get(`s${index}`).y);
  expect(depths).toEqual([...new Set(depths)].sort((a, b) => a - b));
});

it.each([
  ['a chain', chain(1000)],
  ['a star', range(999).map((index) => [0, index + 1])],
  ['a tangle of cycles', [...chain(1000), ...range(500).map((index) => [index * 2, (index * 7919) % 1000])]],
  ['loose nodes', []],
])('lays out 1,000 nodes of %s apart and roughly square', (_, pairs) => {
  const problem = problemOf(1000, pairs);
  const positions = arrange(problem);
  expectApart(problem, positions);
  const { width, height } = boundsOf(boxesOf(positions));
  expect(Math.max(width / height, height / width)).toBeLessThan(4);
});

it('folds a long chain that would be too thin to read', () => {
  const { width, height } = boundsOf(boxesOf(arrange(problemOf(30, chain(30)))));
  expect(Math.max(width, height)).toBeLessThan(1800);
});

it('lays out nodes named like the members of an object, and ignores edges to nowhere', () => {
  const edges = [
    { id: '1', source: 'constructor', target: '__proto__' },
    { id: '2', source: 'constructor', target: 'missing' },
  ];
  const problem = { ids: ['constructor', '__proto__'], edges, size, direction: 'right' };
  expectApart(problem, arrange(problem));
});

it('places new nodes after their sources, and moves no other', () => {
  const problem = problemOf(4, [...chain(3), [1, 3]]);
  const known = new Map([
    ['s0', { x: 5000, y: 0 }],
    ['s1', { x: 5003, y: 141 }],
  ]);
  const positions = placeAround(problem, known);
  expectApart(problem, positions);
  for (const [id, point] of known) expect(positions.get(id)).toEqual(point);
  for (const id of ['s2', 's3']) expect(positions.get(id).y).toBe(280);
});

it('reopens a graph with one dragged node as it was left', () => {
  const problem = problemOf(5, chain(5));
  const layout = arrange(problem);
  const dragged = new Map([['s2', { x: 400, y: 300 }]]);
  expect(mergeLayout(problem, dragged, layout)).toEqual(new Map([...layout, ...dragged]));
});
