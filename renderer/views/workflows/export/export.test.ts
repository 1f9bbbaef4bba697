import { expect, it } from 'vitest';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { workflowGraph } from '#renderer/shared/diagram/workflow-graph.ts';
import { toMermaid } from './mermaid.ts';
import { toSvg } from './svg.tsx';

const graph = workflowGraph(
  parseWorkflow(
    `states:
  end:
    title: "<b>Done</b> & \\"dusted\\"\\a"
  check:
    type: human
    triggers: { manual: }
    on_error: end
    transitions:
      - { to: end, type: approve, description: "Under 5% | fine" }
`,
    'sample',
  ).draft,
);

it('writes Mermaid in which titles and descriptions stay text', () => {
  expect(toMermaid(graph).replace('\u0007', '').split('\n')).toEqual([
    'flowchart TD',
    '  s1{{"check"}}',
    '  s1_start>"manual"] --> s1',
    '  s2(["#60;b#62;Done#60;/b#62; #38; #34;dusted#34;"])',
    '  s1 -->|"Approve: Under 5#37; #124; fine"| s2',
    '  s1 -.->|"On error"| s2',
    '',
  ]);
});

it('writes an SVG that holds every state and edge, with markup escaped', () => {
  const boxes = new Map(graph.nodes.map(({ id }, index) => [id, { x: 0, y: index * 200, width: 200, height: 80 }]));
  const { markup, height } = toSvg('Sample', graph, boxes, {});
  expect(height).toBeGreaterThan(280);
  for (const text of ['&lt;b&gt;Done', 'Under 5% | fine', 'On error', 'Human · on manual'])
    expect(markup).toContain(text);
  expect(markup).not.toMatch(/<b>|\p{Cc}/u);
});
