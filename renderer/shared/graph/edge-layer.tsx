import { memo } from 'react';
import type { ReactNode } from 'react';
import type { Tone } from '../controls/badge.tsx';
import { useGraph } from './context.ts';
import { towards } from './geometry.ts';
import type { Marks } from './model.ts';
import type { Route } from './routing/routes.ts';
import { arrowPath, leaderPath, linePath } from './routing/svg-paths.ts';

interface EdgeProps {
  route: Route;
  selected: boolean;
  /** Whether it starts or ends at a selected node. */
  near: boolean;
  mark: Tone | undefined;
  count: number | undefined;
}

const EdgeLine = memo(function EdgeLine({
  route: { edge, points, label },
  selected,
  near,
  mark,
}: EdgeProps): ReactNode {
  const { selectEdge } = useGraph();
  const line = linePath(points);
  const leader = label && leaderPath(label);
  return (
    <g
      className="graph-edge"
      data-edge={edge.id}
      data-tone={selected ? 'accent' : (mark ?? edge.tone)}
      data-near={near || undefined}
      data-strong={selected || mark ? '' : undefined}
      onClick={() => selectEdge(edge.id)}
    >
      <path className="graph-edge-reach" d={line} />
      <path className="graph-edge-line" d={line} strokeDasharray={edge.dashed ? '5 4' : undefined} />
      <path className="graph-edge-arrow" d={arrowPath(points)} />
      {leader && <path className="graph-edge-leader" d={leader} />}
    </g>
  );
});

const EdgeLabel = memo(function EdgeLabel({ route: { edge, label }, selected, mark, count }: EdgeProps): ReactNode {
  const { selectEdge } = useGraph();
  if (!label) return null;
  const { x, y, width, height } = label.box;
  const text = [edge.tag, edge.label].filter(Boolean).join(': ');
  const isStub = label.lines.length === 0 && width < 30;
  return (
    <button
      type="button"
      className="graph-label"
      style={{ left: x, top: y, width, height }}
      data-edge={edge.id}
      data-tone={selected ? 'accent' : mark}
      title={text}
      aria-label={`${edge.source} to ${edge.target}: ${text}`}
      aria-pressed={selected}
      onClick={() => selectEdge(edge.id)}
    >
      {edge.tag && !isStub && <b data-tone={edge.tone}>{edge.tag}</b>}
      {isStub ? '…' : label.lines.map((line, index) => <span key={index}>{line}</span>)}
      {count !== undefined && <i className="graph-count">{count}×</i>}
    </button>
  );
});

/** The ends of the selected edge, to drag onto another node. */
function EdgeGrips({ route: { edge, points } }: { route: Route }): ReactNode {
  const { startLink } = useGraph();
  if (!startLink) return null;
  return (['source', 'target'] as const).map((end) => {
    // A little way out at the source, clear of the handle that starts a new edge.
    const { x, y } = end === 'source' ? towards(points[0]!, points[1]!, 22) : points.at(-1)!;
    return (
      <div
        key={end}
        className="graph-grip nopan"
        data-end={end}
        style={{ translate: `${x}px ${y}px` }}
        title="Drag to reconnect"
        onPointerDown={(event) => startLink(event, { edge, end })}
      />
    );
  });
}

interface EdgeLayerProps {
  routes: readonly Route[];
  selected: string | undefined;
  selectedNodes: ReadonlySet<string>;
  marks: Marks | undefined;
}

export const EdgeLayer = memo(function EdgeLayer({
  routes,
  selected,
  selectedNodes,
  marks,
}: EdgeLayerProps): ReactNode {
  const edges = routes.map((route) => {
    const mark = marks?.edge?.(route.edge);
    const near = selectedNodes.has(route.edge.source) || selectedNodes.has(route.edge.target);
    return { route, selected: route.edge.id === selected, near, mark: mark?.tone, count: mark?.count };
  });
  const chosen = edges.find((edge) => edge.selected);
  return (
    <>
      <svg className="graph-edges" aria-hidden>
        {edges.map((edge) => (
          <EdgeLine key={edge.route.edge.id} {...edge} />
        ))}
      </svg>
      <div className="graph-labels">
        {edges.map((edge) => (
          <EdgeLabel key={edge.route.edge.id} {...edge} />
        ))}
      </div>
      {chosen && <EdgeGrips route={chosen.route} />}
    </>
  );
});
