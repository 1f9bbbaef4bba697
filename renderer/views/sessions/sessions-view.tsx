import { type ReactNode, useEffect } from 'react';
import { deferred } from '#renderer/shared/controls/deferred.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { Loading } from '#renderer/shared/controls/states.tsx';
import { useRoute } from '#renderer/shared/navigation/route.ts';
import { Overview } from './overview.tsx';
import { SessionList } from './session-list.tsx';

const PRELOAD_AFTER_MS = 250;

// The list shows without waiting for the graph and the editor that these bring with them.
const SessionPage = deferred(
  async () => (await import('./session-page.tsx')).SessionPage,
  () => <Loading />,
);
const Comparison = deferred(
  async () => (await import('./comparison.tsx')).Comparison,
  () => <Loading />,
);
const BatchesPage = deferred(
  async () => (await import('./batches/batches-page.tsx')).BatchesPage,
  () => <Loading />,
);

/** `#/sessions` is the overview, `?batch=<id>` a batch, `#/sessions/<id>` one session, and `?compare=<id>` sets another beside it. */
export function SessionsView(): ReactNode {
  // An id may have slashes, which an address typed by hand leaves as they are.
  const id = useRoute(({ view, path }) => (view === 'sessions' && path.join('/')) || undefined);
  const other = useRoute(({ params }) => params.compare);
  const batch = useRoute(({ params }) => params.batch);
  useEffect(() => {
    const timer = setTimeout(() => SessionPage.preload(), PRELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <Panes id="sessions">
      <Pane id="list" size={290} min={240} max={480} subtle>
        <SessionList selected={id} showsBatches={batch !== undefined} />
      </Pane>
      <Pane id="work" min={560}>
        {batch !== undefined ? (
          <BatchesPage id={batch} />
        ) : id === undefined ? (
          <Overview />
        ) : other ? (
          <Comparison key={`${id} ${other}`} ids={[id, other]} />
        ) : (
          <SessionPage key={id} id={id} />
        )}
      </Pane>
    </Panes>
  );
}
