import type { RefObject } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { download } from '#renderer/shared/controls/download.ts';
import type { WorkflowGraph } from '#renderer/shared/diagram/workflow-graph.ts';
import type { Size } from '#renderer/shared/graph/geometry.ts';
import type { GraphHandle } from '#renderer/shared/graph/graph.tsx';
import { paletteOf } from '#renderer/shared/graph/paint.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import type { Command } from '#renderer/shared/navigation/commands.ts';
import { toMermaid } from './mermaid.ts';

export const EXPORT_FORMATS = ['SVG', 'PNG', 'Mermaid'] as const;
type Format = (typeof EXPORT_FORMATS)[number];

export const exportCommandId = (format: Format): string => `canvas.export-${format.toLowerCase()}`;

/** The longest side of a PNG, in pixels. Browsers refuse canvases that are much larger. */
const MAX_SIDE = 8192;

async function toPng({ markup, width, height }: Size & { markup: string }): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(markup.toWellFormed())}`;
  await image.decode();
  const scale = Math.min(2, MAX_SIDE / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export function useExportCommands(
  { slug, title }: Workflow,
  picture: WorkflowGraph,
  graph: RefObject<GraphHandle | null>,
): void {
  async function save(format: Format): Promise<void> {
    if (format === 'Mermaid') return download(`${slug}.mmd`, toMermaid(picture));
    const { toSvg } = await import('./svg.tsx');
    const { element, boxes } = graph.current ?? {};
    if (!element || !boxes) throw new Error('The graph is still being laid out. Try again in a moment.');
    const svg = toSvg(title ?? slug, picture, boxes, paletteOf(element));
    download(`${slug}.${format.toLowerCase()}`, format === 'SVG' ? svg.markup : await toPng(svg));
  }
  const command = (format: Format): Command => ({
    id: exportCommandId(format),
    title: `Export the graph as ${format}`,
    menu: 'File',
    run: () => save(format),
  });
  useCommand(command('SVG'));
  useCommand(command('PNG'));
  useCommand(command('Mermaid'));
}
