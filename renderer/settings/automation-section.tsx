import type { ReactNode } from 'react';

export function AutomationSection(): ReactNode {
  return null;
}
