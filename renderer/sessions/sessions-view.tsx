import type { ReactNode } from 'react';
import { Pane, Panes } from '../controls/panes.tsx';
import { useRoute } from '../shell/route.ts';
import { Comparison } from './comparison.tsx';
import { Overview } from './overview.tsx';
import { SessionList } from './session-list.tsx';
import { SessionPage } from './session-page.tsx';

/** `#/sessions` is the overview, `#/sessions/<id>` one session, and `?compare=<id>` sets another beside it. */
export function SessionsView(): ReactNode {
  // An id may have slashes, which an address typed by hand leaves as they are.
  const id = useRoute(({ view, path }) => (view === 'sessions' && path.join('/')) || undefined);
  const other = useRoute(({ params }) => params.compare);
  return (
    <Panes id="sessions">
      <Pane id="list" size={290} min={240} max={480} subtle>
        <SessionList selected={id} />
      </Pane>
      <Pane id="work" min={560}>
        {id === undefined ? (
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
