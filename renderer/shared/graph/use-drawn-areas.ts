import { useReactFlowStoreApi } from '@xyflow/react';
import { useEffect, useState } from 'react';
import { contains, inflate } from './geometry.ts';
import type { Rect } from './geometry.ts';
import type { Camera } from './use-camera.ts';

/** Screen pixels drawn beyond each side of the view, so that a short pan draws nothing new. */
const OVERSCAN = { outline: 320, detail: 160 };
/** Cards take a frame or two to build. While the view moves they are built this seldom, and then when it rests. */
const DETAIL_INTERVAL_MS = 900;
const REST_MS = 100;

export interface DrawnArea {
  area: Rect;
  zoom: number;
}

interface DrawnAreas {
  /** Where cards and routed edges are. */
  detail: DrawnArea;
  /** Always covers the view. Present while the view is ahead of `detail`. */
  ahead?: DrawnArea;
}

/** The parts of the graph that are worth drawing. They change seldom, so that most frames of a pan render nothing. */
export function useDrawnAreas(camera: Camera, ready: boolean): DrawnAreas | undefined {
  const { viewportStore } = useReactFlowStoreApi();
  const [drawn, setDrawn] = useState<DrawnAreas>();
  useEffect(() => {
    if (!ready) return undefined;
    const zoomNow = (): number => viewportStore.getState().transform[2];
    const around = (overscan: number): DrawnArea => ({
      area: inflate(camera.visible(), overscan / zoomNow()),
      zoom: zoomNow(),
    });
    const covers = ({ area, zoom }: DrawnArea): boolean => contains(area, camera.visible()) && zoomNow() < zoom * 1.5;
    let last: DrawnAreas;
    let detailedAt = 0;
    let resting: ReturnType<typeof setTimeout> | undefined;

    function drawDetail(): void {
      detailedAt = performance.now();
      setDrawn((last = { detail: around(OVERSCAN.detail) }));
    }
    function follow(): void {
      clearTimeout(resting);
      if (!covers(last.ahead ?? last.detail)) {
        if (performance.now() - detailedAt > DETAIL_INTERVAL_MS) drawDetail();
        else setDrawn((last = { ...last, ahead: around(OVERSCAN.outline) }));
      }
      if (last.ahead || zoomNow() !== last.detail.zoom) resting = setTimeout(drawDetail, REST_MS);
    }

    drawDetail();
    const unsubscribe = viewportStore.subscribe(follow);
    return () => {
      unsubscribe();
      clearTimeout(resting);
    };
  }, [camera, ready, viewportStore]);
  return drawn;
}
