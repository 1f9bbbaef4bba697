import type { Tone } from '../controls/badge.tsx';
import { centreOf, crosses, overlaps } from './geometry.ts';
import type { Boxes, Rect } from './geometry.ts';
import type { GraphEdge, GraphNode, Marks } from './model.ts';

export type Palette = Record<Tone | 'card' | 'text' | 'canvas' | 'border', string> & { font: string };

/** The theme's colours as `element` sees them, for drawing where CSS does not reach. */
export function paletteOf(element: Element): Palette {
  const probe = element.appendChild(document.createElement('i'));
  function colour(name: string): string {
    probe.style.color = `var(--graph-${name})`;
    return getComputedStyle(probe).color;
  }
  const palette = {
    neutral: colour('neutral'),
    accent: colour('accent'),
    success: colour('success'),
    warning: colour('warning'),
    danger: colour('danger'),
    card: colour('card'),
    text: colour('text'),
    canvas: colour('canvas'),
    border: colour('border'),
    font: getComputedStyle(probe).fontFamily,
  };
  probe.remove();
  return palette;
}

export interface Picture {
  nodes: readonly GraphNode[];
  edges: readonly GraphEdge[];
  boxes: Boxes;
  marks: Marks | undefined;
  selected: ReadonlySet<string>;
}

/** Captions are left out when they would be smaller than this many pixels. */
const MIN_CAPTION = 5;
const CAPTION_SIZE = 21;
/** From this many edges on, they are drawn faintly, or they would bury the nodes. */
const FAINT_EDGES = 300;

/** Draws `area` of a graph in outline, to fill the canvas. Nodes missing from `boxes` are left out, with their edges. */
export function paint(canvas: HTMLCanvasElement, picture: Picture, area: Rect, zoom: number, palette: Palette): void {
  const { nodes, edges, boxes, marks, selected } = picture;
  const scale = zoom * devicePixelRatio;
  canvas.width = Math.ceil(area.width * scale);
  canvas.height = Math.ceil(area.height * scale);
  const pen = canvas.getContext('2d')!;
  pen.setTransform(scale, 0, 0, scale, -area.x * scale, -area.y * scale);

  // One device pixel wide, and one stroke a line: that is the rasteriser's quick case.
  pen.lineWidth = 1 / scale;
  for (const edge of edges) {
    const [source, target] = [boxes.get(edge.source), boxes.get(edge.target)];
    if (!source || !target) continue;
    const [from, to] = [centreOf(source), centreOf(target)];
    if (!crosses(from, to, area)) continue;
    const tone = marks?.edge?.(edge)?.tone ?? edge.tone;
    pen.globalAlpha = tone || edges.length < FAINT_EDGES ? 1 : 0.45;
    pen.strokeStyle = palette[tone ?? 'neutral'];
    pen.beginPath();
    pen.moveTo(from.x, from.y);
    pen.lineTo(to.x, to.y);
    pen.stroke();
  }

  pen.globalAlpha = 1;
  const captions = CAPTION_SIZE * zoom >= MIN_CAPTION;
  pen.font = `500 ${CAPTION_SIZE}px ${palette.font}`;
  pen.textAlign = 'center';
  pen.textBaseline = 'middle';
  for (const { id, label } of nodes) {
    const box = boxes.get(id);
    if (!box || !overlaps(box, area)) continue;
    const tone = selected.has(id) ? 'accent' : marks?.node?.(id);
    const rim = (tone ? 2 : 1) / zoom;
    pen.fillStyle = palette[tone ?? 'neutral'];
    pen.fillRect(box.x, box.y, box.width, box.height);
    if ((tone && !captions) || box.height < 5 * rim) continue;
    pen.fillStyle = palette.card;
    pen.fillRect(box.x + rim, box.y + rim, box.width - 2 * rim, box.height - 2 * rim);
    if (!captions) continue;
    pen.fillStyle = palette.text;
    const fits = Math.floor(box.width / (CAPTION_SIZE * 0.6));
    const { x, y } = centreOf(box);
    pen.fillText(label.length > fits ? `${label.slice(0, fits - 1)}…` : label, x, y);
  }
}
