import type { ReactNode } from 'react';

export function ToolsSection(): ReactNode {
  return null;
}
