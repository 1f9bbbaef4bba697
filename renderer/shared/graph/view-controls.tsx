import { Magnet, Maximize, Minus, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../controls/button.tsx';
import { useZoomPercent } from './use-camera.ts';

export const ZOOM_STEP = 1.3;

interface ViewControlsProps {
  zoomBy: (factor: number) => void;
  fit: () => void;
  snap: { on: boolean; set: (on: boolean) => void } | undefined;
  children: ReactNode;
}

function ZoomLevel(): ReactNode {
  return <span className="graph-zoom">{useZoomPercent()}%</span>;
}

export function ViewControls({ zoomBy, fit, snap, children }: ViewControlsProps): ReactNode {
  return (
    <div className="graph-controls">
      <IconButton size="sm" icon={Minus} label="Zoom out" keys="-" data-repeats onClick={() => zoomBy(1 / ZOOM_STEP)} />
      <ZoomLevel />
      <IconButton size="sm" icon={Plus} label="Zoom in" keys="+" data-repeats onClick={() => zoomBy(ZOOM_STEP)} />
      <IconButton size="sm" icon={Maximize} label="Show everything" keys="0" onClick={fit} />
      {snap && (
        <IconButton size="sm" icon={Magnet} label="Snap to grid" pressed={snap.on} onClick={() => snap.set(!snap.on)} />
      )}
      {children}
    </div>
  );
}
