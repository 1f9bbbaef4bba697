import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, useViewportStore } from '@xyflow/react';
import type { Viewport } from '@xyflow/react';
import { useEffect, useMemo, useState } from 'react';
import { centreOf, contains, inflate } from './geometry.ts';
import type { Point, Rect } from './geometry.ts';

export const MIN_ZOOM = 0.01;
export const MAX_ZOOM = 2;

/** Screen pixels drawn beyond each side of the view, so that a short pan draws nothing new. */
const OVERSCAN = 200;
const GLIDE_MS = 180;

export interface Camera {
  /** The part of the graph that is on screen. */
  visible: () => Rect;
  toGraph: (client: Point) => Point;
  /** Whether the user is dragging the view. */
  isHeld: () => boolean;
  fit: (bounds: Rect, glide?: boolean) => void;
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
    function viewportFor(bounds: Rect): Viewport {
      const { width, height } = viewportStore.getState();
      const padding = { top: '56px', bottom: '44px', x: '28px' } as const;
      return getViewportForBounds(bounds, width, height, MIN_ZOOM, 1, padding);
    }
    return {
      visible,
      toGraph: (client) => flow.screenToFlowPosition(client, { snapToGrid: false }),
      isHeld: () => viewportStore.getState().paneDragging,
      fit: (bounds, glides) => void flow.setViewport(viewportFor(bounds), glides ? glide() : {}),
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

export interface DrawnArea {
  area: Rect;
  zoom: number;
}

/** The area worth drawing: the view and a margin. It changes only when the view leaves it or the zoom has moved on. */
export function useDrawnArea(camera: Camera, ready: boolean): DrawnArea | undefined {
  const { viewportStore } = useReactFlowStoreApi();
  const [drawn, setDrawn] = useState<DrawnArea>();
  useEffect(() => {
    if (!ready) return undefined;
    let last: DrawnArea | undefined;
    let settling: ReturnType<typeof setTimeout> | undefined;
    function draw(): void {
      const zoom = viewportStore.getState().transform[2];
      last = { area: inflate(camera.visible(), OVERSCAN / zoom), zoom };
      setDrawn(last);
    }
    function follow(): void {
      const zoom = viewportStore.getState().transform[2];
      clearTimeout(settling);
      if (!last || !contains(last.area, camera.visible()) || zoom > last.zoom * 1.5) draw();
      else if (zoom !== last.zoom) settling = setTimeout(draw, 150);
    }
    follow();
    const unsubscribe = viewportStore.subscribe(follow);
    return () => {
      unsubscribe();
      clearTimeout(settling);
    };
  }, [camera, ready, viewportStore]);
  return drawn;
}

export function useZoomPercent(): number {
  return useViewportStore((view) => Math.round(view.transform[2] * 100));
}
