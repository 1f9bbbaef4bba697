import type { Node, NodeProps } from '@xyflow/react';
import { Plus } from 'lucide-react';
import { memo, useMemo, useState } from 'react';
import type { ReactNode } from 'react';
import type { Tone } from '../controls/badge.tsx';
import { useGraph } from './context.ts';
import { sameRect } from './geometry.ts';
import type { Boxes, Rect } from './geometry.ts';
import type { GraphNode, Marks } from './model.ts';

export type FlowNode = Node<{ node: GraphNode; box: Rect; tone: Tone | undefined; selected: boolean }, 'card'>;

const NodeFrame = memo(
  function NodeFrame({ id, data: { node, tone, selected } }: NodeProps<FlowNode>): ReactNode {
    const { Card, startLink } = useGraph();
    return (
      <div className="graph-node" data-tone={tone} data-selected={selected || undefined}>
        <Card node={node} />
        {startLink && (
          <div
            className="graph-handle nodrag nopan"
            title="Drag to connect, or click to add the next step"
            onPointerDown={(event) => startLink(event, { source: id })}
            onClick={(event) => event.stopPropagation()}
          >
            <Plus aria-hidden />
          </div>
        )}
      </div>
    );
  },
  // Moving a node changes its wrapper's transform and nothing inside it.
  ({ data: a }, { data: b }) => a.node === b.node && a.tone === b.tone && a.selected === b.selected,
);

export const nodeTypes = { card: NodeFrame };

/** React Flow's nodes for those that are drawn as cards. An unchanged node keeps its object, and React Flow skips it. */
export function useFlowNodes(
  nodes: readonly GraphNode[],
  boxes: Boxes,
  selected: ReadonlySet<string>,
  marks: Marks | undefined,
): FlowNode[] {
  const [cache] = useState(() => new WeakMap<GraphNode, FlowNode>());
  return useMemo(
    () =>
      nodes.map((node) => {
        const data = { node, box: boxes.get(node.id)!, tone: marks?.node?.(node.id), selected: selected.has(node.id) };
        const last = cache.get(node);
        if (last && sameRect(last.data.box, data.box) && last.data.tone === data.tone) {
          if (last.data.selected === data.selected) return last;
        }
        const { x, y, width, height } = data.box;
        const flowNode: FlowNode = {
          id: node.id,
          type: 'card',
          position: { x, y },
          width,
          height,
          // Sizes are fixed and edges are drawn apart, so React Flow has nothing to measure.
          measured: { width, height },
          handles: [],
          selectable: false,
          zIndex: data.selected ? 1 : 0,
          ariaLabel: node.label,
          domAttributes: { 'aria-current': data.selected || undefined },
          data,
        };
        cache.set(node, flowNode);
        return flowNode;
      }),
    [boxes, cache, marks, nodes, selected],
  );
}
