import { Compass, Unplug } from 'lucide-react';
import { type ReactNode, Suspense, useEffect } from 'react';
import type { WorkspaceInfo } from '#core/api/areas/workspaces.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { useConnection } from '#renderer/shared/api/transport.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { ErrorBoundary } from '#renderer/shared/controls/error-boundary.tsx';
import { Banner, EmptyState, Loading, QueryView } from '#renderer/shared/controls/states.tsx';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import {
  useMay,
  useMayHost,
  useShownWorkspace,
  useWorkspaces,
  WorkspaceContext,
} from '#renderer/shared/navigation/workspace.ts';
import { AppCommands } from './app-commands.tsx';
import { CopyNotice } from './copy-notice.tsx';
import { Folders } from './folders.tsx';
import { Rail } from './rail.tsx';
import { TrustNotice } from './trust.tsx';
import { useViews, type View } from './views.ts';
import { Welcome } from './welcome.tsx';
import styles from './app.module.css';

export function App(): ReactNode {
  const workspaces = useWorkspaces();
  const workspace = useShownWorkspace();
  const isLost = useConnection((state) => state === 'lost');
  const mayHost = useMayHost();
  const wantsWelcome = useRoute((route) => route.view === 'welcome') && mayHost;

  if (isLost && !workspaces.data) {
    return (
      <main className={styles.whole}>
        <EmptyState icon={Unplug} title="This page cannot reach Signalbox">
          Open the whole address that <code>signalbox serve</code> printed. It ends in a token, which is new at each
          start.
        </EmptyState>
      </main>
    );
  }
  return (
    <>
      {workspace && !wantsWelcome ? (
        <WorkspaceWindow key={workspace.id} workspace={workspace} isLost={isLost} />
      ) : (
        <main className={styles.whole}>
          <QueryView query={workspaces}>
            {({ open, recent }) =>
              !wantsWelcome && open.length > 0 ? (
                <Loading />
              ) : mayHost ? (
                <Welcome recent={recent} />
              ) : (
                <EmptyState icon={Compass} title="No folder is open on the server" />
              )
            }
          </QueryView>
        </main>
      )}
      {mayHost && <Folders workspace={workspace} />}
      <AppCommands />
    </>
  );
}

function WorkspaceWindow({ workspace, isLost }: { workspace: WorkspaceInfo; isLost: boolean }): ReactNode {
  const viewId = useRoute((route) => route.view);
  const views = useViews();
  const home = views[0]!;
  const isAdmin = useMay('administer');
  const hasOnlyInbox = !useMay('read');
  const view = views.find(({ id }) => id === viewId);
  const title = view?.title ?? 'Not found';
  const dismissNotice = useMutation('workspaces.dismissNotice');

  useEffect(() => {
    if (viewId === '') navigate([home.id], { replace: true });
  }, [viewId, home]);
  useEffect(() => void document.documentElement.toggleAttribute('data-system-fonts', hasOnlyInbox), [hasOnlyInbox]);
  useEffect(() => {
    // Once the first view is up, so that the others open at once.
    const timer = setTimeout(() => views.forEach(({ Component }) => Component.preload()), 1500);
    return () => clearTimeout(timer);
  }, [views]);

  return (
    <WorkspaceContext value={workspace}>
      <title>{`${title} · ${workspace.name} · Signalbox`}</title>
      <div className={styles.window}>
        <Rail />
        <main className={styles.stage}>
          <h1 className={styles.unseen}>{title}</h1>
          {isLost && (
            <Banner flush tone="danger" icon={Unplug} title="Signalbox is not answering.">
              Keep this tab open: it carries on, with all that you have typed, once <code>signalbox serve</code> is back
              on this port.
            </Banner>
          )}
          {workspace.watchProblem && (
            <Banner flush tone="warning">
              {workspace.watchProblem}
            </Banner>
          )}
          {workspace.notice && !hasOnlyInbox && (
            <Banner
              flush
              tone="warning"
              action={
                isAdmin && (
                  <Button size="sm" onClick={() => dismissNotice.mutate({})}>
                    Dismiss
                  </Button>
                )
              }
            >
              {workspace.notice}
            </Banner>
          )}
          {workspace.copyOf && <CopyNotice original={workspace.copyOf} />}
          {!workspace.trusted && isAdmin && <TrustNotice />}
          <div className={styles.view}>
            <ErrorBoundary key={viewId}>
              <Suspense fallback={<Loading />}>
                {view ? <view.Component /> : viewId && <NotFound home={home} />}
              </Suspense>
            </ErrorBoundary>
          </div>
        </main>
      </div>
    </WorkspaceContext>
  );
}

function NotFound({ home }: { home: View }): ReactNode {
  return (
    <EmptyState
      icon={Compass}
      title="There is nothing at this address"
      action={<Button onClick={() => navigate([home.id])}>Go to {home.title}</Button>}
    />
  );
}
