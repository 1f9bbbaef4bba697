import type { ReactNode } from 'react';

export function ModelsSection(): ReactNode {
  return null;
}
