import { History, Inbox, type LucideIcon, PackageCheck, Settings, Workflow } from 'lucide-react';
import { type Deferred, deferred } from '#renderer/shared/controls/deferred.tsx';
import { Loading } from '#renderer/shared/controls/states.tsx';

export interface View {
  id: string;
  title: string;
  icon: LucideIcon;
  keys: string;
  Component: Deferred<object>;
}

export const VIEWS: readonly View[] = [
  {
    id: 'workflows',
    title: 'Workflows',
    icon: Workflow,
    keys: 'mod+1',
    Component: deferred<object>(
      async () => (await import('#renderer/views/workflows/workflows-view.tsx')).WorkflowsView,
      Loading,
    ),
  },
  {
    id: 'sessions',
    title: 'Sessions',
    icon: History,
    keys: 'mod+2',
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
    Component: deferred<object>(async () => (await import('#renderer/views/inbox/inbox-view.tsx')).InboxView, Loading),
  },
  {
    id: 'artifacts',
    title: 'Artifacts',
    icon: PackageCheck,
    keys: 'mod+4',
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
    Component: deferred<object>(
      async () => (await import('#renderer/views/settings/settings-view.tsx')).SettingsView,
      Loading,
    ),
  },
];
