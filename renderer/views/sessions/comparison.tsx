import { ArrowDown, X } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { stringify } from 'yaml';
import { summaryOf } from '#core/domain/session/outcome.ts';
import { valuesOf } from '#core/domain/session/session.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { DiffView } from '#renderer/shared/controls/diff-view.tsx';
import { formatCount, formatDateTime, formatDuration } from '#renderer/shared/controls/format.ts';
import { Muted, Row, ScrollArea, Stack, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { List } from '#renderer/shared/controls/list.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { ErrorState, Loading } from '#renderer/shared/controls/states.tsx';
import { type Journal, useJournal } from '#renderer/shared/debugger/feed.ts';
import { SourceBadge } from '#renderer/shared/debugger/source-badge.tsx';
import { describeUsage, SessionStatus } from '#renderer/shared/debugger/status.tsx';
import { totalsOf } from '#renderer/shared/debugger/timeline/progress.ts';
import { StepRow } from '#renderer/shared/debugger/timeline/step-row.tsx';
import type { TimelineStep } from '#renderer/shared/debugger/timeline/timeline.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { hrefOf, navigate } from '#renderer/shared/navigation/route.ts';
import { nameOf } from './actions.ts';
import { align, type Pair, substanceOf } from './align.ts';
import styles from './sessions.module.css';

const idOf = ({ id }: Pair): string => id;
const asText = (value: unknown): string => (value === undefined ? '' : stringify(value, { lineWidth: 0 }));

export function Comparison({ ids }: { ids: [string, string] }): ReactNode {
  // Long texts are read whole: two that begin alike may still differ.
  const left = useJournal(ids[0], { whole: true });
  const right = useJournal(ids[1], { whole: true });
  const error = left.error ?? right.error;
  if (error) return <ErrorState title="These sessions cannot be compared" error={error} />;
  return left.journal && right.journal ? <SideBySide left={left.journal} right={right.journal} /> : <Loading />;
}

function SideBySide({ left, right }: { left: Journal; right: Journal }): ReactNode {
  const pairs = useMemo(() => align(left.steps, right.steps), [left.steps, right.steps]);
  const different = useMemo(() => pairs.filter(({ same }) => !same), [pairs]);
  const [selected, setSelected] = useState(different[0]?.id);
  const at = pairs.findIndex(({ id }) => id === selected);
  const pair = pairs[at];
  const showNext = (): void => setSelected((pairs.slice(at + 1).find(({ same }) => !same) ?? different[0])?.id);
  useCommand({ id: 'sessions.difference', title: 'Go to the next difference', keys: 'f7', menu: 'Go', run: showNext });
  const [before, after] = [left, right].map(({ session }) => asText(valuesOf(session))) as [string, string];

  return (
    <>
      <ViewHeader
        title="Comparison"
        detail={different.length === 0 ? 'The steps are the same' : formatCount(different.length, 'difference')}
      >
        <Button icon={ArrowDown} keys="f7" disabled={different.length === 0} onClick={showNext}>
          Next difference
        </Button>
        <IconButton icon={X} label="Close the comparison" onClick={() => navigate(['sessions', left.session.id])} />
      </ViewHeader>
      <div className={styles.sides}>
        <Side journal={left} step={pair?.left} />
        <Side journal={right} step={pair?.right} />
      </div>
      <Panes id="comparison" direction="vertical">
        <Pane id="steps">
          <List
            label="Steps side by side"
            items={pairs}
            keyOf={idOf}
            rowHeight={24}
            selected={selected}
            onSelect={({ id }) => setSelected(id)}
          >
            {({ left, right, same }) => (
              <div className={styles.pair} data-different={!same || undefined}>
                <div>{left && <StepRow step={left} />}</div>
                <span role="img" aria-label={same ? 'Same' : 'Different'}>
                  {same ? '' : '≠'}
                </span>
                <div>{right && <StepRow step={right} />}</div>
              </div>
            )}
          </List>
        </Pane>
        <Pane id="difference" size={240} min={80}>
          <ScrollArea padded>
            {pair && !pair.same ? (
              <DiffView
                label="This step, from left to right"
                before={asText(pair.left && substanceOf(pair.left))}
                after={asText(pair.right && substanceOf(pair.right))}
              />
            ) : (
              <Muted>{pair ? 'This step is the same in both.' : 'Choose a step to see how it differs.'}</Muted>
            )}
            {before === after ? (
              <Muted>Both end with the same variables.</Muted>
            ) : (
              <DiffView label="Variables at the end" before={before} after={after} />
            )}
          </ScrollArea>
        </Pane>
      </Panes>
    </>
  );
}

function Side({ journal, step }: { journal: Journal; step?: TimelineStep }): ReactNode {
  const { session, steps } = journal;
  const summary = summaryOf(session);
  const { durationMs, usage } = useMemo(() => totalsOf(steps).all, [steps]);
  return (
    <Stack gap={1}>
      <Row wrap>
        <a href={hrefOf(['sessions', session.id], { step: step?.id })}>
          {nameOf(summary)}
          {session.fork && ' (fork)'}
        </a>
        <SessionStatus summary={summary} />
        <SourceBadge journal={journal} />
      </Row>
      <Muted>
        {formatDateTime(session.createdAt)} · {formatCount(steps.length, 'step')} · {formatDuration(durationMs)}
        {usage.calls > 0 && ` · ${describeUsage(usage)}`}
      </Muted>
    </Stack>
  );
}
