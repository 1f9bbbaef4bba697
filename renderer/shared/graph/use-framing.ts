import { useViewportStore } from '@xyflow/react';
import { useEffect, useEffectEvent, useRef } from 'react';
import { contains, overlaps } from './geometry.ts';
import type { Boxes, Rect } from './geometry.ts';
import type { Camera } from './use-camera.ts';

interface FramingInput {
  camera: Camera;
  boxes: Boxes;
  bounds: Rect;
  /** False when the view starts from a remembered viewport. */
  startsFitted: boolean;
  /** Whether the view has its size and its starting viewport. */
  ready: boolean;
  /** An editor does not refit on a change, which would pull the graph from under the pointer. */
  refitsOnChange: boolean;
  /** How far the view zooms out by itself. The user's own request to see everything goes further. */
  leastZoom: number | undefined;
  follow: string | undefined;
  /** Whether the user is dragging a node or a connection, from under which the view must not move. */
  busy: boolean;
}

interface Framing {
  fit: () => void;
  isFitted: () => boolean;
  /** Call when the user takes over the view. */
  release: () => void;
}

/** Keeps the whole graph in view until the user pans or zooms, and keeps up with a node that is being followed. */
export function useFraming({
  camera,
  boxes,
  bounds,
  startsFitted,
  ready,
  refitsOnChange,
  leastZoom,
  follow,
  busy,
}: FramingInput): Framing {
  const fitted = useRef(startsFitted);
  const paneSize = useViewportStore(({ width, height }) => `${width}x${height}`);
  const extent = refitsOnChange ? `${bounds.x},${bounds.y},${bounds.width},${bounds.height}` : '';
  const focus = leastZoom === undefined ? undefined : follow;
  const part = leastZoom === undefined ? undefined : { leastZoom, around: boxes.get(focus ?? '') };
  const refit = useEffectEvent(() => fitted.current && boxes.size > 0 && camera.fit(bounds, false, part));
  useEffect(() => void refit(), [paneSize, extent, focus]);

  // A viewport from another editor, or from before the nodes were moved, may show nothing at all.
  const rescue = useEffectEvent(() => {
    fitted.current ||= !boxes.values().some((box) => overlaps(box, camera.visible()));
    refit();
  });
  useEffect(() => {
    if (ready) rescue();
  }, [ready]);

  const followed = useRef<Rect>(undefined);
  const keepUp = useEffectEvent(() => {
    const [last, next] = [followed.current, follow === undefined ? undefined : boxes.get(follow)];
    followed.current = next;
    // Someone who has panned away from the action is reading something else.
    const watching = !fitted.current && (!last || overlaps(camera.visible(), last));
    if (next && watching && !contains(camera.visible(), next) && !busy && !camera.isHeld()) camera.reveal(next);
  });
  useEffect(() => keepUp(), [follow]);

  return {
    fit() {
      fitted.current = true;
      camera.fit(bounds, true);
    },
    isFitted: () => fitted.current,
    release() {
      fitted.current = false;
    },
  };
}
