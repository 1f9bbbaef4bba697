import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { ComponentProps, ReactNode } from 'react';
import { useColorScheme } from '../controls/theme.ts';
import type { Rect } from './geometry.ts';
import type { Marks } from './model.ts';
import { paint, paletteOf } from './paint.ts';
import type { Picture } from './paint.ts';

/** A session can move many times a second; a painted graph follows it at this pace. */
const MARKS_INTERVAL_MS = 500;

function useThrottled(marks: Marks | undefined): Marks | undefined {
  const [shown, setShown] = useState(marks);
  const shownAt = useRef(0);
  useEffect(() => {
    const timer = setTimeout(
      () => {
        shownAt.current = performance.now();
        setShown(marks);
      },
      shownAt.current + MARKS_INTERVAL_MS - performance.now(),
    );
    return () => clearTimeout(timer);
  }, [marks]);
  return shown;
}

interface PaintedProps extends Picture, Pick<ComponentProps<'canvas'>, 'className' | 'style'> {
  area: Rect;
  zoom: number;
}

/** A graph as one bitmap, which costs the same to pan whatever its size. */
export function Painted({
  nodes,
  edges,
  boxes,
  selected,
  area,
  zoom,
  className,
  style,
  ...live
}: PaintedProps): ReactNode {
  const [canvas, setCanvas] = useState<HTMLCanvasElement | null>(null);
  const marks = useThrottled(live.marks);
  const theme = useColorScheme();
  const palette = useMemo(() => canvas && { ...paletteOf(canvas), theme }, [canvas, theme]);
  useLayoutEffect(() => {
    if (canvas && palette) paint(canvas, { nodes, edges, boxes, marks, selected }, area, zoom, palette);
  }, [canvas, palette, nodes, edges, boxes, marks, selected, area, zoom]);
  return <canvas ref={setCanvas} className={className} style={style} aria-hidden />;
}
