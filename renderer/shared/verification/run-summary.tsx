import type { ReactNode } from 'react';
import { useQuery } from '../api/hooks.ts';
import { Card, Muted, Row, Spacer, Stack } from '../controls/layout.tsx';
import { QueryView } from '../controls/states.tsx';
import { ViewLink } from '../navigation/view-link.tsx';
import { useIsPublished, useMay } from '../navigation/workspace.ts';
import { ShortList } from './parts.tsx';
import { requestHref, runHref } from './routes.ts';
import { costOf, runState, subjectOf } from './run-words.ts';
import { StateBadge, StateIcon, stateOf, STATES } from './words.tsx';
import styles from './artifacts.module.css';

const URGENCY = Object.keys(STATES);

/** A Run in a few lines, what did not pass first, for a session's timeline or the inbox. `workspace` is an id. */
export function RunSummary({ workspace, runId }: { workspace: string; runId: string }): ReactNode {
  const isPublished = useIsPublished();
  const query = useQuery('reviews.run', { id: runId }, { workspace, topics: ['runs'], enabled: !isPublished });
  const mayRead = useMay('read');
  if (isPublished) return <Muted>The Run {runId} is on the machine that has the project.</Muted>;
  return (
    <Card>
      <QueryView query={query}>
        {(run) => (
          <Stack gap={2}>
            <Row>
              <strong className={styles.clipped}>{subjectOf(run)}</strong>
              <StateBadge state={runState(run)} />
              <Spacer />
              {mayRead && <a href={runHref(runId, workspace)}>Open the Run</a>}
            </Row>
            {run.error && <p className={styles.wrapped}>{run.error}</p>}
            <ShortList
              items={run.requests.toSorted((a, b) => URGENCY.indexOf(stateOf(a)) - URGENCY.indexOf(stateOf(b)))}
              first={5}
            >
              {(request) => (
                <Row>
                  <StateIcon state={stateOf(request)} />
                  <ViewLink
                    className={`${styles.quietLink} ${styles.clipped}`}
                    href={requestHref(request.id, workspace)}
                  >
                    {request.title} <Muted>{request.evalId}</Muted>
                  </ViewLink>
                </Row>
              )}
            </ShortList>
            {costOf(run) && <Muted>{costOf(run)}</Muted>}
          </Stack>
        )}
      </QueryView>
    </Card>
  );
}
