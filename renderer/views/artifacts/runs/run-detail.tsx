import { CircleStop, History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { RequestOutline, RunOutline } from '#core/verify/run/outline.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { formatDuration } from '#renderer/shared/controls/format.ts';
import { Muted, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { Banner, EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { usePacing } from '#renderer/shared/verification/paced-query.ts';
import { StateBar } from '#renderer/shared/verification/parts.tsx';
import { RequestDetail } from '#renderer/shared/verification/result/request-detail.tsx';
import { costOf, countsOf, runState, subjectOf, tallyOf } from '#renderer/shared/verification/run-words.ts';
import { fewOf, StateBadge, StateIcon, stateOf, STATES } from '#renderer/shared/verification/words.tsx';

interface RunDetailProps {
  runId: string;
  /** Until one is chosen, the request most worth seeing is shown. */
  requestId?: string;
  onSelect: (requestId: string) => void;
  /** More buttons for the header. */
  actions?: ReactNode;
}

/** A Run's progress and totals over its requests, with one of them in full. It fills a pane. */
export function RunDetail(props: RunDetailProps): ReactNode {
  const query = useQuery('reviews.run', { id: props.runId });
  usePacing('reviews.run', query.refetch, 'runs');
  return <QueryView query={query}>{(run) => <Loaded key={run.id} run={run} {...props} />}</QueryView>;
}

const WORTH_SEEING = ['RED', 'ERROR', 'RUNNING', 'WAITING_HUMAN', 'CANCELLED', 'INTERRUPTED', 'DEFERRED'];

function Loaded({ run, requestId, onSelect, actions }: RunDetailProps & { run: RunOutline }): ReactNode {
  const { requests, obligations } = run;
  const cancel = useMutation('runs.cancel');
  const isLive = run.status === 'RUNNING';
  const stop = (): void => cancel.mutate({ id: run.id });
  useCommand({
    id: 'artifacts.cancel',
    title: 'Cancel the Run',
    keys: 'mod+.',
    menu: 'Run',
    enabled: isLive,
    run: stop,
  });

  const [followed, setFollowed] = useState<string>();
  const held = requests.find(({ id }) => id === followed);
  // A log that is being watched stays until its eval ends.
  const best = held?.status === 'RUNNING' ? held : (mostWorthSeeing(requests) ?? held ?? requests[0]);
  if (best && best !== held) setFollowed(best.id);
  const shown = requestId ?? best?.id;
  const counts = countsOf(run);

  return (
    <>
      <ViewHeader
        title={subjectOf(run)}
        detail={
          <>
            <span role="status" aria-label="Run">
              <StateBadge state={runState(run)} />
            </span>
            <span>{tallyOf(counts)}.</span>
            <span>{costOf(run)}</span>
          </>
        }
      >
        {isLive && (
          <Button size="sm" icon={CircleStop} busy={cancel.isPending} onClick={stop}>
            Cancel
          </Button>
        )}
        {actions}
      </ViewHeader>
      <StateBar counts={counts} />
      {run.warnings?.map((warning) => (
        <Banner key={warning} flush tone="warning">
          {warning}
        </Banner>
      ))}
      {run.error && run.errorCode !== 'CANCELLED' && (
        <Banner flush tone={STATES[stateOf(run)].tone}>
          {run.error}
        </Banner>
      )}
      {run.status === 'INCOMPLETE' && obligations.length > 0 && (
        <Banner flush tone="warning">
          Nothing failed, but not everything has passed in {fewOf(obligations, 4)}.
        </Banner>
      )}
      {shown === undefined ? (
        <EmptyState icon={History} title="This Run had no evals to check" />
      ) : (
        <Panes id="artifact-run">
          <Pane id="requests" size={260} subtle>
            <List
              label="Evals of the Run"
              items={requests}
              keyOf={idOf}
              selected={shown}
              rowHeight={34}
              onSelect={({ id }) => onSelect(id)}
            >
              {(request) => (
                <ListRow
                  leading={<StateIcon state={stateOf(request)} />}
                  title={request.evalId}
                  trailing={<Muted>{noteOn(request)}</Muted>}
                />
              )}
            </List>
          </Pane>
          <Pane id="request" min={320}>
            <RequestDetail id={shown} />
          </Pane>
        </Panes>
      )}
    </>
  );
}

const idOf = ({ id }: RequestOutline): string => id;

function mostWorthSeeing(requests: RequestOutline[]): RequestOutline | undefined {
  const byState = Map.groupBy(requests, (request): string => stateOf(request));
  return WORTH_SEEING.map((state) => byState.get(state)?.[0]).find(Boolean);
}

function noteOn({ reused, kind, durationMs }: RequestOutline): string {
  if (reused) return reused === 'cache' ? 'reused' : 'shared';
  return durationMs === null || kind === 'human' ? '' : formatDuration(durationMs);
}
