import { type ReactNode, useEffect, useState } from 'react';
import type { MenuCommand } from '#core/api/bridge.ts';
import { call, useWorkspaceId } from '#renderer/shared/api/call.ts';
import { desktop } from '#renderer/shared/api/transport.ts';
import { useColorScheme, useThemeChoice } from '#renderer/shared/controls/theme.ts';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { isGlobalShortcut, runCommand, useCommand, useCommands } from '#renderer/shared/navigation/commands.ts';
import { hrefOf, navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { useMay, useMayHost } from '#renderer/shared/navigation/workspace.ts';
import { useBrowserNotifications } from './notifications.ts';
import { Palette } from './palette.tsx';
import { ShortcutSheet } from './shortcut-sheet.tsx';

/** The commands that every screen has, and the surfaces that list the registry. */
export function AppCommands(): ReactNode {
  const [shown, setShown] = useState<'palette' | 'shortcuts'>();
  const other = useColorScheme() === 'dark' ? 'light' : 'dark';
  const close = (): void => setShown(undefined);
  const isAdmin = useMay('administer');
  useBrowserNotifications();

  useCommand({
    id: 'app.palette',
    title: 'Search commands…',
    keys: ['mod+k', 'mod+shift+p'],
    menu: 'View',
    run: () => setShown('palette'),
  });
  useCommand({
    id: 'app.theme',
    title: `Use the ${other} theme`,
    menu: 'View',
    run: () => useThemeChoice.setState({ theme: other }),
  });
  useCommand({
    id: 'app.welcome',
    title: 'Welcome screen',
    menu: 'Help',
    enabled: useMayHost(),
    run: () => navigate('/welcome'),
  });
  useCommand({
    id: 'app.shortcuts',
    title: 'Keyboard shortcuts',
    keys: ['?', 'mod+/'],
    menu: 'Help',
    run: () => setShown('shortcuts'),
  });
  useCommand({
    id: 'app.diagnostics',
    title: 'Copy diagnostics',
    enabled: isAdmin,
    menu: 'Help',
    async run() {
      await navigator.clipboard.writeText(await call('app.diagnostics', {}));
      toast.success('Diagnostics copied', { description: 'Keys and tokens are masked.' });
    },
  });

  return (
    <>
      {shown === 'palette' && <Palette onClose={close} />}
      {shown === 'shortcuts' && <ShortcutSheet onClose={close} />}
      {desktop && <DesktopMenus />}
    </>
  );
}

function DesktopMenus(): ReactNode {
  const listed = useCommands().flatMap(({ id, title, menu, keys, enabled }): MenuCommand[] =>
    // A native menu takes its keys everywhere, text boxes included.
    menu ? [{ id, title, menu, enabled, keys: keys.find(isGlobalShortcut) }] : [],
  );
  const snapshot = JSON.stringify(listed);
  useEffect(() => desktop?.setMenu(JSON.parse(snapshot)), [snapshot]);
  useEffect(
    () =>
      desktop?.onRequest((request) => (request.type === 'command' ? runCommand(request.id) : navigate(request.route))),
    [],
  );
  useCommand({ id: 'app.update', title: 'Check for updates…', menu: 'Help', run: () => desktop?.checkForUpdates() });
  useCommand({
    id: 'app.install-command',
    title: 'Install the signalbox command…',
    menu: 'Help',
    run: () => desktop?.installCommand(),
  });
  const { view, id } = useRoute();
  const workspace = useWorkspaceId();
  useCommand({
    id: 'app.copy-link',
    title: 'Copy a link to this session or item',
    menu: 'Edit',
    enabled: id !== undefined && (view === 'sessions' || view === 'inbox'),
    async run() {
      await navigator.clipboard.writeText(hrefOf([view, id ?? ''], { workspace }).replace('#/', 'signalbox://'));
      toast.success('Link copied', { description: 'It opens in the app on this computer.' });
    },
  });
  return null;
}
