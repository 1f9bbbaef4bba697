import type { ReactNode } from 'react';

export function WorkflowsView(): ReactNode {
  return null;
}
