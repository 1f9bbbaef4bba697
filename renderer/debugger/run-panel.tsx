import type { ReactNode } from 'react';

export function RunPanel(_props: { workflow: string }): ReactNode {
  return null;
}
