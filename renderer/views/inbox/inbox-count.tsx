import type { ReactNode } from 'react';
import { useCoreEvent } from '#renderer/shared/api/hooks.ts';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { isShowing } from '#renderer/shared/decisions/on-screen.ts';
import { useQueue } from '#renderer/shared/decisions/use-queue.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';

/** Long enough for a view that follows the session to show its request first. */
const NOTICE_DELAY_MS = 600;

/** The number on the rail. Being always mounted, it also tells of each new item that is not on the screen already. */
export function InboxCount(): ReactNode {
  // The whole queue and not `inbox.count`, so that the inbox opens on a list that is here already.
  const { data } = useQueue();
  useCoreEvent('attention', ({ title, body, route, workspace }) => {
    const open = (): void => navigate(route, { params: { workspace } });
    setTimeout(() => {
      if (useRoute.getState().view === 'inbox' || isShowing(/inbox\/(\w+)/.exec(route)?.[1])) return;
      toast.info(title, { description: body, action: { label: 'Open', run: open } });
    }, NOTICE_DELAY_MS);
  });
  const total = data?.items.filter(({ resumeAt }) => resumeAt === undefined).length ?? 0;
  return total > 99 ? '99+' : total || null;
}
