import type { ReactNode } from 'react';

export function ArtifactsView(): ReactNode {
  return null;
}
