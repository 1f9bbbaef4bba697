import type { ReactNode } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import type { StateSummary, WorkflowGraph } from '#renderer/shared/diagram/workflow-graph.ts';
import { boundsOf, centreOf, inflate, rectBetween } from '#renderer/shared/graph/geometry.ts';
import type { Boxes, Rect, Size } from '#renderer/shared/graph/geometry.ts';
import type { GraphNode } from '#renderer/shared/graph/model.ts';
import type { Palette } from '#renderer/shared/graph/paint.ts';
import { LABEL } from '#renderer/shared/graph/routing/labels.ts';
import { routeEdges } from '#renderer/shared/graph/routing/routes.ts';
import type { Route } from '#renderer/shared/graph/routing/routes.ts';
import { arrowPath, leaderPath, linePath } from '#renderer/shared/graph/routing/svg-paths.ts';
import { wrapText } from '#renderer/shared/graph/routing/text.ts';

function Line({ route: { edge, points, label }, palette }: { route: Route; palette: Palette }): ReactNode {
  const colour = palette[edge.tone ?? 'neutral'];
  const leader = label && leaderPath(label);
  return (
    <g stroke={colour} fill="none">
      <path d={linePath(points)} strokeWidth={1.5} strokeDasharray={edge.dashed ? '5 4' : undefined} />
      <path d={arrowPath(points)} fill={colour} />
      {leader && <path d={leader} strokeDasharray="1 3" />}
    </g>
  );
}

function Label({ route: { edge, label }, palette }: { route: Route; palette: Palette }): ReactNode {
  if (!label) return null;
  const isTag = (index: number): boolean => index === 0 && edge.tag !== undefined;
  return (
    <g fontSize={LABEL.fontSize} textAnchor="middle">
      <rect {...label.box} rx={6} fill={palette.card} stroke={palette.border} />
      {(edge.tag ? [edge.tag, ...label.lines] : label.lines).map((line, index) => (
        <text
          key={index}
          x={centreOf(label.box).x}
          y={label.box.y + LABEL.paddingY + index * LABEL.lineHeight + LABEL.fontSize}
          fill={isTag(index) ? palette[edge.tone ?? 'text'] : palette.text}
          fontWeight={isTag(index) ? 600 : undefined}
        >
          {line}
        </text>
      ))}
    </g>
  );
}

function Card({ node, box, palette }: { node: GraphNode<StateSummary>; box: Rect; palette: Palette }): ReactNode {
  const { role, caption, triggers, hooks } = node.data;
  const { name, icon: Icon, tone } = ROLES[role];
  const facts = [
    name,
    triggers.length > 0 && `on ${triggers.join(', ')}`,
    hooks.length > 0 && formatCount(hooks.length, 'hook'),
  ];
  const fit = (text: string, size: number, inset: number): string =>
    wrapText(text, size, box.width - inset, 1).join('');
  return (
    <g transform={`translate(${box.x} ${box.y})`} fill={palette.text} fontSize={11}>
      <rect width={box.width} height={box.height} rx={10} fill={palette.card} stroke={palette.neutral} />
      <Icon x={12} y={12} size={16} color={palette[tone]} />
      <text x={36} y={25} fontSize={13} fontWeight={600}>
        {fit(node.label, 13, 48)}
      </text>
      <text x={12} y={46} opacity={0.75}>
        {fit(caption, 11, 24)}
      </text>
      <text x={12} y={66} opacity={0.75} fontWeight={600}>
        {fit(facts.filter(Boolean).join(' · '), 11, 24)}
      </text>
    </g>
  );
}

/** The whole graph as a standalone SVG of shapes and text, which any viewer can open. */
export function toSvg(title: string, graph: WorkflowGraph, boxes: Boxes, palette: Palette): Size & { markup: string } {
  const routes = routeEdges(graph.edges, boxes, 'down');
  const corners = routes.flatMap(({ points }) => points.map((point) => rectBetween(point, point)));
  const area = inflate(
    boundsOf([...boxes.values(), ...corners, ...routes.flatMap(({ label }) => label?.box ?? [])]),
    24,
  );
  const { x, y, width, height } = area;
  const markup = renderToStaticMarkup(
    <svg
      xmlns="http://www.w3.org/2000/svg"
      viewBox={`${x} ${y} ${width} ${height}`}
      width={width}
      height={height}
      fontFamily="Inter, system-ui, Arial, sans-serif"
    >
      <title>{wrapText(title, 1, Infinity, 1).join('')}</title>
      <rect {...area} fill={palette.canvas} />
      {routes.map((route) => (
        <Line key={route.edge.id} route={route} palette={palette} />
      ))}
      {routes.map((route) => (
        <Label key={route.edge.id} route={route} palette={palette} />
      ))}
      {graph.nodes.map((node) => (
        <Card key={node.id} node={node} box={boxes.get(node.id)!} palette={palette} />
      ))}
    </svg>,
  );
  return { markup, width, height };
}
