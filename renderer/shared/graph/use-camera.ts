import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, useViewportStore } from '@xyflow/react';
import type { Viewport } from '@xyflow/react';
import { useMemo } from 'react';
import { centreOf, contains, inflate } from './geometry.ts';
import type { Point, Rect } from './geometry.ts';

export const MIN_ZOOM = 0.01;
export const MAX_ZOOM = 2;

const GLIDE_MS = 180;
const MARGIN = 24;

/** What is shown of a graph that does not fit at `leastZoom`: the part `around` a box, or else its start. */
interface Part {
  leastZoom: number;
  around: Rect | undefined;
}

export interface Camera {
  /** The part of the graph that is on screen. */
  visible: () => Rect;
  toGraph: (client: Point) => Point;
  /** Whether the user is dragging the view. */
  isHeld: () => boolean;
  fit: (bounds: Rect, glide?: boolean, part?: Part) => void;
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
    function viewportFor(bounds: Rect, part?: Part): Viewport {
      const { width, height } = viewportStore.getState();
      const padding = { top: '56px', bottom: '44px', x: '28px' } as const;
      const { x, y, zoom } = getViewportForBounds(bounds, width, height, part?.leastZoom ?? MIN_ZOOM, 1, padding);
      const { x: focusX, y: focusY } = part?.around ? centreOf(part.around) : bounds;
      /** Along a side that overflows, the focus comes as near the middle as it can with no room wasted. */
      const shifted = (offset: number, room: number, start: number, length: number, focus: number): number =>
        length * zoom <= room
          ? offset
          : Math.min(MARGIN - start * zoom, Math.max(room - MARGIN - (start + length) * zoom, room / 2 - focus * zoom));
      return {
        x: Math.round(shifted(x, width, bounds.x, bounds.width, focusX)),
        y: Math.round(shifted(y, height, bounds.y, bounds.height, focusY)),
        zoom,
      };
    }
    return {
      visible,
      toGraph: (client) => flow.screenToFlowPosition(client, { snapToGrid: false }),
      isHeld: () => viewportStore.getState().paneDragging,
      fit: (bounds, glides, part) => void flow.setViewport(viewportFor(bounds, part), glides ? glide() : {}),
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
