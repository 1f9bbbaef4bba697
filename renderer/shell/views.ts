import { History, Inbox, type LucideIcon, PackageCheck, Settings, Workflow } from 'lucide-react';
import { type ComponentType, lazy } from 'react';

export interface View {
  id: string;
  title: string;
  icon: LucideIcon;
  keys: string;
  Component: ComponentType;
}

export const VIEWS: readonly View[] = [
  {
    id: 'workflows',
    title: 'Workflows',
    icon: Workflow,
    keys: 'mod+1',
    Component: lazy(async () => ({ default: (await import('../workflows/workflows-view.tsx')).WorkflowsView })),
  },
  {
    id: 'sessions',
    title: 'Sessions',
    icon: History,
    keys: 'mod+2',
    Component: lazy(async () => ({ default: (await import('../sessions/sessions-view.tsx')).SessionsView })),
  },
  {
    id: 'inbox',
    title: 'Inbox',
    icon: Inbox,
    keys: 'mod+3',
    Component: lazy(async () => ({ default: (await import('../inbox/inbox-view.tsx')).InboxView })),
  },
  {
    id: 'artifacts',
    title: 'Artifacts',
    icon: PackageCheck,
    keys: 'mod+4',
    Component: lazy(async () => ({ default: (await import('../artifacts/artifacts-view.tsx')).ArtifactsView })),
  },
  {
    id: 'settings',
    title: 'Settings',
    icon: Settings,
    keys: 'mod+,',
    Component: lazy(async () => ({ default: (await import('../settings/settings-view.tsx')).SettingsView })),
  },
];
