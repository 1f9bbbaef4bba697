import { useState } from 'react';
import type { PointerEvent, ReactNode } from 'react';
import type { Link } from './context.ts';
import { centreOf, contains, distance, nodeAt, rectAround, snap } from './geometry.ts';
import type { Boxes, Point, Rect } from './geometry.ts';
import { freeSpot, stepFrom } from './layout/around.ts';
import type { LayoutProblem } from './layout/problem.ts';
import type { GraphEditing } from './model.ts';
import { straightPath } from './routing/routes.ts';
import { arrowPath, linePath } from './routing/svg-paths.ts';
import type { Camera } from './use-camera.ts';

const CLICK_SLOP = 5;
const DROP_TOLERANCE = 10;

interface Linking {
  start: (event: PointerEvent, link: Link) => void;
  /** The connection as it follows the pointer. */
  preview: ReactNode;
}

/** The drag that connects nodes. Targets are found by geometry, so they need not be drawn as cards. */
export function useLinking(camera: Camera, boxes: Boxes, problem: LayoutProblem, editing?: GraphEditing): Linking {
  const [drag, setDrag] = useState<{ link: Link; at: Point }>();

  function finish(link: Link, at: Point, clicked: boolean): void {
    const over = nodeAt(boxes, at, DROP_TOLERANCE);
    if ('edge' in link) {
      if (!clicked && over !== undefined && over !== link.edge[link.end])
        editing?.reconnect(link.edge.id, link.end, over);
    } else if (clicked) {
      const next = stepFrom(problem, boxes.get(link.source)!, 1);
      editing?.connectToNew(link.source, freeSpot(problem, next, [...boxes.values()]));
    } else if (over !== undefined) editing?.connect(link.source, over);
    else if (contains(camera.visible(), at)) editing?.connectToNew(link.source, snap(rectAround(at, problem.size)));
  }

  function start(event: PointerEvent, link: Link): void {
    if (event.button !== 0) return;
    event.preventDefault();
    const origin = { x: event.clientX, y: event.clientY };
    const gesture = new AbortController();
    const options = { signal: gesture.signal, capture: true };
    let clicked = true;
    function stop(): void {
      gesture.abort();
      setDrag(undefined);
    }
    function onMove({ clientX: x, clientY: y }: MouseEvent): void {
      clicked &&= distance(origin, { x, y }) < CLICK_SLOP;
      if (!clicked) setDrag({ link, at: camera.toGraph({ x, y }) });
    }
    function onRelease({ clientX: x, clientY: y }: MouseEvent): void {
      stop();
      finish(link, camera.toGraph({ x, y }), clicked);
    }
    // Captured, so that the release is no click on whatever lies under it.
    event.currentTarget.setPointerCapture(event.pointerId);
    addEventListener('pointermove', onMove, options);
    addEventListener('pointerup', onRelease, options);
    addEventListener('pointercancel', stop, options);
    addEventListener('keydown', ({ key }) => key === 'Escape' && stop(), options);
  }

  return { start, preview: drag && <LinkPreview {...drag} boxes={boxes} /> };
}

function LinkPreview({ link, at, boxes }: { link: Link; at: Point; boxes: Boxes }): ReactNode {
  const backwards = 'edge' in link && link.end === 'source';
  const fixed = boxes.get('edge' in link ? link.edge[backwards ? 'target' : 'source'] : link.source);
  if (!fixed) return null;
  const overId = nodeAt(boxes, at, DROP_TOLERANCE);
  const over = overId === undefined ? undefined : boxes.get(overId);
  const loose: Rect = over ?? rectAround(at, { width: 1, height: 1 });
  const points = backwards ? straightPath(loose, fixed) : straightPath(fixed, loose);
  const ghost = over ?? ('edge' in link ? undefined : rectAround(centreOf(loose), fixed));
  return (
    <svg className="graph-link" data-tone="accent" aria-hidden>
      {ghost && <rect {...ghost} rx={10} strokeDasharray={over ? undefined : '4 4'} />}
      {over !== fixed && <path className="graph-edge-line" d={linePath(points)} />}
      {over !== fixed && <path className="graph-edge-arrow" d={arrowPath(points)} />}
    </svg>
  );
}
