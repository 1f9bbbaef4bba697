import { History, Inbox, type LucideIcon, PackageCheck, Settings, Workflow } from 'lucide-react';
import { useMemo } from 'react';
import { may, type Permission } from '#core/domain/access/principal.ts';
import { type Deferred, deferred } from '#renderer/shared/controls/deferred.tsx';
import { Loading } from '#renderer/shared/controls/states.tsx';
import { usePrincipal } from '#renderer/shared/navigation/workspace.ts';

export interface View {
  id: string;
  title: string;
  icon: LucideIcon;
  keys: string;
  needs: Permission;
  Component: Deferred<object>;
}

/** Of two with one id, a person gets the first that their role allows. */
export const VIEWS: readonly View[] = [
  {
    id: 'workflows',
    title: 'Workflows',
    icon: Workflow,
    keys: 'mod+1',
    needs: 'edit',
    Component: deferred<object>(
      async () => (await import('#renderer/views/workflows/workflows-view.tsx')).WorkflowsView,
      Loading,
    ),
  },
  {
    id: 'workflows',
    title: 'Workflows',
    icon: Workflow,
    keys: 'mod+1',
    needs: 'operate',
    Component: deferred<object>(async () => (await import('#renderer/views/workflows/launcher.tsx')).Launcher, Loading),
  },
  {
    id: 'sessions',
    title: 'Sessions',
    icon: History,
    keys: 'mod+2',
    needs: 'read',
    Component: deferred<object>(
      async () => (await import('#renderer/views/sessions/sessions-view.tsx')).SessionsView,
      Loading,
    ),
  },
  {
    id: 'inbox',
    title: 'Inbox',
    icon: Inbox,
    keys: 'mod+3',
    needs: 'decide',
    Component: deferred<object>(async () => (await import('#renderer/views/inbox/inbox-view.tsx')).InboxView, Loading),
  },
  {
    id: 'artifacts',
    title: 'Artifacts',
    icon: PackageCheck,
    keys: 'mod+4',
    needs: 'read',
    Component: deferred<object>(
      async () => (await import('#renderer/views/artifacts/artifacts-view.tsx')).ArtifactsView,
      Loading,
    ),
  },
  {
    id: 'settings',
    title: 'Settings',
    icon: Settings,
    keys: 'mod+,',
    needs: 'read',
    Component: deferred<object>(
      async () => (await import('#renderer/views/settings/settings-view.tsx')).SettingsView,
      Loading,
    ),
  },
];

export function useViews(): View[] {
  const you = usePrincipal();
  return useMemo(() => {
    const allowed = VIEWS.filter(({ needs }) => you && may(you, needs));
    return allowed.filter((view) => view === allowed.find(({ id }) => id === view.id));
  }, [you]);
}
