import { useReactFlowStoreApi } from '@xyflow/react';
import { useEffect, useMemo, useRef } from 'react';
import type { PointerEvent, ReactNode } from 'react';
import { centreOf, contains, rectAround } from './geometry.ts';
import type { Rect } from './geometry.ts';
import type { Picture } from './paint.ts';
import { Painted } from './painted.tsx';
import type { Camera } from './use-camera.ts';

const [WIDTH, HEIGHT] = [132, 92];
/** More edges than this would only be a grey wash, and a slow one. */
const MAX_EDGES = 150;
const NO_EDGES: Picture['edges'] = [];

/** The whole graph and the view's place in it. It shows only while some of the graph is out of sight. */
export function Minimap({ camera, bounds, ...picture }: Picture & { camera: Camera; bounds: Rect }): ReactNode {
  const { viewportStore } = useReactFlowStoreApi();
  const map = useRef<HTMLDivElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const zoom = Math.min((WIDTH - 16) / bounds.width, (HEIGHT - 16) / bounds.height);
  const area = useMemo(
    () => rectAround(centreOf(bounds), { width: WIDTH / zoom, height: HEIGHT / zoom }),
    [bounds, zoom],
  );

  // Straight to the DOM: a pan must not render React.
  useEffect(() => {
    function follow(): void {
      const view = camera.visible();
      map.current?.toggleAttribute('data-idle', contains(view, bounds));
      Object.assign(frame.current?.style ?? {}, {
        transform: `translate(${(view.x - area.x) * zoom}px, ${(view.y - area.y) * zoom}px)`,
        width: `${Math.round(view.width * zoom)}px`,
        height: `${Math.round(view.height * zoom)}px`,
      });
    }
    follow();
    return viewportStore.subscribe(follow);
  }, [area, bounds, camera, viewportStore, zoom]);

  function steer(event: PointerEvent<HTMLDivElement>): void {
    if (event.buttons !== 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const { left, top } = event.currentTarget.getBoundingClientRect();
    camera.centreOn({ x: area.x + (event.clientX - left) / zoom, y: area.y + (event.clientY - top) / zoom });
  }

  return (
    <div
      ref={map}
      className="graph-minimap"
      style={{ width: WIDTH, height: HEIGHT }}
      aria-hidden
      onPointerDown={steer}
      onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && steer(event)}
    >
      <Painted
        {...picture}
        edges={picture.edges.length > MAX_EDGES ? NO_EDGES : picture.edges}
        area={area}
        zoom={zoom}
        style={{ width: WIDTH, height: HEIGHT }}
      />
      <div ref={frame} className="graph-minimap-view" />
    </div>
  );
}
