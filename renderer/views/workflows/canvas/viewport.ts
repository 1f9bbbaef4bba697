import type { Viewport } from '@xyflow/react';
import * as z from 'zod';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { useWorkspaceId } from '#renderer/shared/api/call.ts';
import { usePreferences } from '../layout.ts';

const keyOf = (slug: string): string => `${useWorkspaceId.getState()}/${slug}`;

/** Where the user left the view, else where the file's `metadata.canvas` puts it. */
export function startingViewport({ slug, document }: Workflow): Viewport | undefined {
  const point = z.object({ x: z.number(), y: z.number() });
  const written = z.object({ zoom: z.number().positive(), pan: point }).safeParse(document.metadata?.canvas).data;
  return usePreferences.getState().viewports[keyOf(slug)] ?? (written && { ...written.pan, zoom: written.zoom });
}

export function rememberViewport(slug: string, viewport: Viewport | undefined): void {
  usePreferences.setState(({ viewports }) => ({ viewports: { ...viewports, [keyOf(slug)]: viewport } }));
}
