import { History, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { RunRecord } from '#core/verify/store/records.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { countsOf, runState, subjectOf, tallyOf } from '#renderer/shared/verification/run-words.ts';
import { StateIcon } from '#renderer/shared/verification/words.tsx';
import { RunDetail } from './run-detail.tsx';

const PAGE = 50;
const idOf = ({ id }: RunRecord): string => id;

/** Every Run of the workspace, from the app, the command line and workflow sessions alike. */
export function RunHistory(): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery('runs.list', { limit }, { topics: ['runs'], keepPrevious: true });
  const { path, params } = useRoute();
  return (
    <QueryView query={query}>
      {(runs) => {
        const runId = path[1] ?? runs[0]?.id;
        if (runId === undefined) {
          return (
            <EmptyState icon={History} title="No Runs yet">
              Each time you verify, here or with <code>signalbox verify</code>, the Run is kept with its logs and
              results.
            </EmptyState>
          );
        }
        const session = runs.find(({ id }) => id === runId)?.session;
        return (
          <Panes id="artifact-history">
            <Pane id="runs" size={250} subtle>
              <List
                label="Runs"
                items={runs}
                keyOf={idOf}
                selected={runId}
                onSelect={({ id }) => navigate(['artifacts', 'runs', id], { replace: true })}
                onEndReached={() => runs.length === limit && setLimit(limit + PAGE)}
              >
                {(run) => (
                  <ListRow
                    leading={<StateIcon state={runState(run)} />}
                    title={subjectOf(run)}
                    subtitle={tallyOf(countsOf(run))}
                    trailing={<RelativeTime time={run.createdAt} />}
                  />
                )}
              </List>
            </Pane>
            <Pane id="run" min={560}>
              <RunDetail
                runId={runId}
                requestId={params.request}
                onSelect={(request) => navigate(['artifacts', 'runs', runId], { params: { request }, replace: true })}
                actions={
                  session && (
                    <Button size="sm" icon={Workflow} onClick={() => navigate(['sessions', session.sessionId])}>
                      Open its session
                    </Button>
                  )
                }
              />
            </Pane>
          </Panes>
        );
      }}
    </QueryView>
  );
}
