import type { ReactNode } from 'react';
import { useRoute } from '#renderer/shared/navigation/route.ts';
import { History } from './lists/history.tsx';
import { Queue } from './lists/queue.tsx';

export function InboxView(): ReactNode {
  return useRoute((route) => route.id === 'history') ? <History /> : <Queue />;
}
