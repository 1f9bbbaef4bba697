import { History, Inbox, type LucideIcon, PackageCheck, Settings, Workflow } from 'lucide-react';
import { type Deferred, deferred } from '../controls/deferred.tsx';
import { Loading } from '../controls/states.tsx';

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
    Component: deferred<object>(async () => (await import('../workflows/workflows-view.tsx')).WorkflowsView, Loading),
  },
  {
    id: 'sessions',
    title: 'Sessions',
    icon: History,
    keys: 'mod+2',
    Component: deferred<object>(async () => (await import('../sessions/sessions-view.tsx')).SessionsView, Loading),
  },
  {
    id: 'inbox',
    title: 'Inbox',
    icon: Inbox,
    keys: 'mod+3',
    Component: deferred<object>(async () => (await import('../inbox/inbox-view.tsx')).InboxView, Loading),
  },
  {
    id: 'artifacts',
    title: 'Artifacts',
    icon: PackageCheck,
    keys: 'mod+4',
    Component: deferred<object>(async () => (await import('../artifacts/artifacts-view.tsx')).ArtifactsView, Loading),
  },
  {
    id: 'settings',
    title: 'Settings',
    icon: Settings,
    keys: 'mod+,',
    Component: deferred<object>(async () => (await import('../settings/settings-view.tsx')).SettingsView, Loading),
  },
];
