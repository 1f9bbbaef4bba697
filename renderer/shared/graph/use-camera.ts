import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, useViewportStore } from '@xyflow/react';
import type { Viewport } from '@xyflow/react';
import { useMemo } from 'react';
import { centreOf, contains, inflate } from './geometry.ts';
import type { Point, Rect } from './geometry.ts';

export const MIN_ZOOM = 0.01;
export const MAX_ZOOM = 2;

const GLIDE_MS = 180;

export interface Camera {
  /** The part of the graph that is on screen. */
  visible: () => Rect;
  toGraph: (client: Point) => Point;
  /** Whether the user is dragging the view. */
  isHeld: () => boolean;
  /** What does not fit at `leastZoom` is shown from its start. */
  fit: (bounds: Rect, glide?: boolean, leastZoom?: number) => void;
  centreOn: (point: Point) => void;
  /** Moves no further than it takes to show `rect`, closing in first if it would be too small to read. */
  reveal: (rect: Rect) => void;
  zoomBy: (factor: number) => void;
}

export function useCamera(): Camera {
  const { viewportStore } = useReactFlowStoreApi();
  const flow = useReactFlow();
  return useMemo(() => {
    const glide = (): { duration: number; interpolate: 'linear' } => ({
      duration: matchMedia('(prefers-reduced-motion)').matches ? 0 : GLIDE_MS,
      interpolate: 'linear',
    });
    function visible(): Rect {
      const { transform, width, height } = viewportStore.getState();
      const [x, y, zoom] = transform;
      return { x: -x / zoom, y: -y / zoom, width: width / zoom, height: height / zoom };
    }
    function viewportFor(bounds: Rect, leastZoom = MIN_ZOOM): Viewport {
      const { width, height } = viewportStore.getState();
      const padding = { top: '56px', bottom: '44px', x: '28px' } as const;
      const { x, y, zoom } = getViewportForBounds(bounds, width, height, leastZoom, 1, padding);
      const fromStart = (offset: number, start: number): number => Math.round(Math.max(offset, 16 - start * zoom));
      return { x: fromStart(x, bounds.x), y: fromStart(y, bounds.y), zoom };
    }
    return {
      visible,
      toGraph: (client) => flow.screenToFlowPosition(client, { snapToGrid: false }),
      isHeld: () => viewportStore.getState().paneDragging,
      fit: (bounds, glides, leastZoom) => void flow.setViewport(viewportFor(bounds, leastZoom), glides ? glide() : {}),
      centreOn: ({ x, y }) => void flow.setCenter(x, y, { zoom: flow.getZoom() }),
      reveal(rect) {
        const [view, zoom, { x, y }] = [visible(), flow.getZoom(), centreOf(rect)];
        if (zoom < 0.25) return void flow.setCenter(x, y, { zoom: 0.9, ...glide() });
        if (contains(view, rect)) return;
        const room = inflate(rect, 56 / zoom);
        const left = Math.min(room.x, Math.max(view.x, room.x + room.width - view.width));
        const top = Math.min(room.y, Math.max(view.y, room.y + room.height - view.height));
        void flow.setViewport({ x: -left * zoom, y: -top * zoom, zoom }, glide());
      },
      zoomBy: (factor) => void flow.zoomTo(flow.getZoom() * factor, glide()),
    };
  }, [flow, viewportStore]);
}

export function useZoomPercent(): number {
  return useViewportStore((view) => Math.round(view.transform[2] * 100));
}
