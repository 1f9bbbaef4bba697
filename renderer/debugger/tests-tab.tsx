import type { ReactNode } from 'react';

export function TestsTab(_props: { workflow: string }): ReactNode {
  return null;
}
