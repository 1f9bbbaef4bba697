import { expect, it } from 'vitest';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { marksOf } from './marks.ts';
import { incrementalGraph } from './workflow-graph.ts';

const TEXT = `states:
  constructor:
    title: Last
  first:
    triggers: { manual: }
    transitions:
      - { to: constructor, description: Done. }
      - { to: constructor }
      - { to: missing, description: Lost. }
`;

function draw(graph, text) {
  const { draft, diagnostics } = parseWorkflow(text, 'w');
  return graph(draft, diagnostics);
}

it('starts at the trigger, flags an undescribed edge, and counts an edge to nowhere on its state', () => {
  const { nodes, edges } = draw(incrementalGraph(), TEXT);
  expect(nodes.map(({ id, data }) => [id, data.role, data.errors.length])).toEqual([
    ['first', 'agent', 2],
    ['constructor', 'end', 0],
  ]);
  expect(edges.map(({ label, tag }) => label ?? tag)).toEqual(['Done.', 'Needs a description']);
});

it('keeps the objects of what an edit leaves alone', () => {
  const graph = incrementalGraph();
  const before = draw(graph, TEXT);
  const after = draw(graph, TEXT.replace('Last', 'End'));
  expect(after.edges).toBe(before.edges);
  expect(after.nodes[0]).toBe(before.nodes[0]);
  expect(after.nodes[1].label).toBe('End');
});

it('marks the active state, the edges taken, and what no case covers', () => {
  const marks = marksOf({
    active: { state: 'b', status: 'failed' },
    visits: { a: 2, b: 1 },
    edgesTaken: { 'a>b': 2 },
    uncovered: { states: new Set(['c']), edges: new Set(['a>c']) },
  });
  expect(['a', 'b', 'c'].map(marks.node)).toEqual([undefined, 'danger', 'warning']);
  expect(['a', 'b', 'c'].map((target) => marks.edge({ source: 'a', target }))).toEqual([
    undefined,
    { tone: 'accent', count: 2 },
    { tone: 'warning' },
  ]);
});
