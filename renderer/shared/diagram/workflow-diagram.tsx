import { createContext, use, useMemo } from 'react';
import type { ReactNode } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { Graph } from '../graph/graph.tsx';
import type { GraphNode } from '../graph/model.ts';
import { marksOf } from './marks.ts';
import type { Overlay } from './overlay.ts';
import { progressOf, StateCard } from './state-card.tsx';
import { workflowGraph } from './workflow-graph.ts';
import type { StateSummary } from './workflow-graph.ts';

const ShownOverlay = createContext<Overlay | undefined>(undefined);

function Card({ node }: { node: GraphNode<StateSummary> }): ReactNode {
  return <StateCard node={node} {...progressOf(use(ShownOverlay), node.id)} />;
}

interface WorkflowDiagramProps {
  /** Keep it the same object between renders: `useMemo(() => parseWorkflow(text, slug).draft, …)`. */
  workflow: Workflow;
  overlay?: Overlay;
  selected?: string;
  onSelect?: (state: string | undefined) => void;
}

/** A workflow to look at, such as the version that a session is pinned to. It fills its parent. */
export function WorkflowDiagram({ workflow, overlay, selected, onSelect }: WorkflowDiagramProps): ReactNode {
  const graph = useMemo(() => workflowGraph(workflow), [workflow]);
  const marks = useMemo(() => marksOf(overlay), [overlay]);
  const selection = useMemo(() => ({ nodes: selected === undefined ? [] : [selected] }), [selected]);
  return (
    <ShownOverlay value={overlay}>
      <Graph
        key={workflow.slug}
        label={`States of ${workflow.title ?? workflow.slug}`}
        {...graph}
        Card={Card}
        marks={marks}
        follow={overlay?.active?.state}
        selection={selection}
        onSelect={({ nodes }) => onSelect?.(nodes[0])}
      />
    </ShownOverlay>
  );
}
