import { useMemo } from 'react';
import type { CSSProperties, ReactNode } from 'react';
import { boundsOf, GRID } from './geometry.ts';
import type { Rect } from './geometry.ts';
import type { Picture } from './paint.ts';
import { Painted } from './painted.tsx';
import type { DrawnArea } from './use-drawn-areas.ts';

/** A graph up to this many pixels across is painted whole, and then never again for a pan. */
const MAX_WHOLE_SIDE = 2600;

function placed({ x, y, width, height }: Rect): CSSProperties {
  return { translate: `${x}px ${y}px`, width, height };
}

/** The grid. The sheet seldom moves, since moving it repaints all that lies over it. */
export function Dots({ area: { x, y, width, height } }: { area: Rect }): ReactNode {
  const step = 200 * GRID;
  const start = (at: number): number => Math.floor(at / step) * step;
  const cover = (length: number): number => (Math.ceil(length / step) + 1) * step;
  return (
    <div
      className="graph-dots"
      style={placed({ x: start(x), y: start(y), width: cover(width), height: cover(height) })}
    />
  );
}

/** The nodes and edges that are not drawn in detail. */
export function Outline({ area: around, zoom, ...picture }: Picture & DrawnArea): ReactNode {
  const bounds = useMemo(() => boundsOf(picture.boxes.values()), [picture.boxes]);
  const area = Math.max(bounds.width, bounds.height) * zoom <= MAX_WHOLE_SIDE ? bounds : around;
  return <Painted {...picture} area={area} zoom={zoom} className="graph-painted" style={placed(area)} />;
}
