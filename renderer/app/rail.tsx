import { DoorOpen, FolderOpen, FolderPlus, Keyboard, Search, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { ErrorBoundary } from '#renderer/shared/controls/error-boundary.tsx';
import { Menu, type MenuItem } from '#renderer/shared/controls/menu.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { Tooltip } from '#renderer/shared/controls/tooltip.tsx';
import { runCommand, useCommand } from '#renderer/shared/navigation/commands.ts';
import { hrefOf, navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import {
  useMay,
  useMayHost,
  usePrincipal,
  useWorkspace,
  useWorkspaces,
} from '#renderer/shared/navigation/workspace.ts';
import { InboxCount } from '#renderer/views/inbox/inbox-count.tsx';
import { Account } from './account.tsx';
import { openFolder } from './folders.tsx';
import { useViews, type View } from './views.ts';
import styles from './rail.module.css';

export function Rail(): ReactNode {
  const you = usePrincipal();
  const views = useViews();
  const mayRead = useMay('read');
  return (
    <nav className={styles.rail} aria-label="Main">
      {mayRead && <WorkspaceSwitcher />}
      {views.map((view) => (
        <RailLink key={view.id} view={view} />
      ))}
      <div className={styles.tools}>
        <IconButton icon={Search} label="Search commands" keys="mod+k" onClick={() => runCommand('app.palette')} />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" keys="?" onClick={() => runCommand('app.shortcuts')} />
      </div>
      {you && you.kind !== 'owner' && <Account you={you} />}
    </nav>
  );
}

function RailLink({ view: { id, title, icon: Icon, keys } }: { view: View }): ReactNode {
  const isCurrent = useRoute((route) => route.view === id);
  // Coming back to a view finds it where it was left.
  const [href, setHref] = useState(() => hrefOf(isCurrent ? [id, ...useRoute.getState().path] : [id]));
  useEffect(() => useRoute.subscribe((route) => route.view === id && setHref(hrefOf([id, ...route.path]))), [id]);
  useCommand({ id: `go.${id}`, title: `Go to ${title}`, keys, menu: 'Go', run: () => navigate(href) });

  return (
    <Tooltip content={title} keys={keys} side="right">
      <a className={styles.link} href={href} aria-current={isCurrent ? 'page' : undefined} draggable={false}>
        <span className={styles.icon}>
          <Icon size={18} strokeWidth={1.75} />
        </span>
        {title}
        {id === 'inbox' && (
          <span className={styles.count}>
            <ErrorBoundary fallback={<span />}>
              <InboxCount />
            </ErrorBoundary>
          </span>
        )}
      </a>
    </Tooltip>
  );
}

const FOLDER_ACTIONS: MenuItem[] = [
  'separator',
  { label: 'Open folder…', icon: FolderOpen, keys: 'mod+o', onSelect: () => runCommand('workspace.open') },
  { label: 'New workspace…', icon: FolderPlus, onSelect: () => runCommand('workspace.new') },
  { label: 'Welcome screen', icon: DoorOpen, onSelect: () => runCommand('app.welcome') },
  { label: 'Close workspace', icon: X, onSelect: () => runCommand('workspace.close') },
];

function WorkspaceSwitcher(): ReactNode {
  const current = useWorkspace();
  const mayHost = useMayHost();
  const { open = [], recent = [] } = useWorkspaces().data ?? {};
  const closed = recent.filter(({ root }) => !open.some((workspace) => workspace.root === root)).slice(0, 5);
  const entry = ({ name, root }: { name: string; root: string }) => ({
    label: name,
    description: mayHost ? root : undefined,
    onSelect: () => void openFolder(root).catch(toast.error),
  });

  return (
    <Menu
      side="right"
      trigger={
        <button
          type="button"
          className={styles.switcher}
          aria-label={`Workspace: ${current.name}`}
          title={mayHost ? current.root : undefined}
        >
          <img src="./icon.svg" alt="" width={26} height={26} />
          <span>{current.name}</span>
        </button>
      }
      items={[
        { heading: 'Open workspaces' },
        ...open.map((workspace) => ({
          ...entry(workspace),
          ...(!mayHost && { onSelect: () => navigate('/', { params: { workspace: workspace.id } }) }),
          checked: workspace.id === current.id,
        })),
        closed.length > 0 && { heading: 'Recent' },
        ...closed.map(entry),
        ...(mayHost ? FOLDER_ACTIONS : []),
      ]}
    />
  );
}
