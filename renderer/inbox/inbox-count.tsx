import type { ReactNode } from 'react';
import { useCoreEvent, useQuery } from '../api/hooks.ts';
import { toast } from '../controls/toast.tsx';
import { navigate, useRoute } from '../shell/route.ts';
import { isShowing } from './on-screen.ts';

/** Long enough for a view that follows the session to show its request first. */
const NOTICE_DELAY_MS = 600;

/** The number on the rail. Being always mounted, it also tells of each new item that is not on the screen already. */
export function InboxCount(): ReactNode {
  const { data } = useQuery('inbox.count', {}, { topics: ['inbox', 'workspaces'], everyWorkspace: true });
  useCoreEvent('attention', ({ title, body, route, workspace }) => {
    const open = (): void => navigate(route, { params: { workspace } });
    setTimeout(() => {
      if (useRoute.getState().view === 'inbox' || isShowing(/inbox\/(\w+)/.exec(route)?.[1])) return;
      toast.info(title, { description: body, action: { label: 'Open', run: open } });
    }, NOTICE_DELAY_MS);
  });
  const total = data?.total ?? 0;
  return total > 99 ? '99+' : total || null;
}
