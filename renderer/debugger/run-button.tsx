import type { ReactNode } from 'react';

export function RunButton(_props: { workflow: string }): ReactNode {
  return null;
}
