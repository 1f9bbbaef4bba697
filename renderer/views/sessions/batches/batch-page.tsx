import { Download, FlaskConical, Play, RotateCw, Rows3, Square, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { RowStatus } from '#core/adapters/batches/store.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { fetchOffer } from '#renderer/shared/api/transfers.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { download } from '#renderer/shared/controls/download.ts';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatCount, formatDuration } from '#renderer/shared/controls/format.ts';
import { NumberInput } from '#renderer/shared/controls/input.tsx';
import { Muted, Row, ScrollArea, Spacer, Stack, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { Banner, QueryView } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { costOf } from '#renderer/shared/debugger/status.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import { useWorkflowTitles } from '../workflow-titles.ts';
import { Columns, missingInputs } from './columns.tsx';
import { PAGE_ROWS, Results } from './results.tsx';
import { type ShownBatch, STATUSES, tallyOf } from './words.ts';
import styles from './batches.module.css';

export function BatchPage({ id }: { id: string }): ReactNode {
  const [view, setView] = useState<{ status?: RowStatus; offset: number }>({ offset: 0 });
  const query = useQuery(
    'batches.get',
    { batch: id, ...view, limit: PAGE_ROWS },
    { topics: ['sessions'], keepPrevious: true },
  );
  const titles = useWorkflowTitles();
  const mayOperate = useMay('operate');
  return (
    <QueryView query={query}>
      {(batch) => (
        <>
          <ViewHeader
            title={batch.source}
            icon={Rows3}
            detail={<Muted>{titles.get(batch.workflow) ?? batch.workflow}</Muted>}
          >
            <Button icon={Download} disabled={!batch.run} onClick={() => void saveResults(batch).catch(toast.error)}>
              Save results
            </Button>
            {mayOperate && (
              <IconButton
                icon={Trash2}
                label="Delete batch"
                disabled={batch.isRunning}
                onClick={() => void remove(batch).catch(toast.error)}
              />
            )}
          </ViewHeader>
          <ScrollArea padded>
            <Stack gap={4}>
              {batch.notes.length > 0 && <Banner tone="neutral">{batch.notes.join(' ')}</Banner>}
              <Columns batch={batch} isLocked={batch.isRunning || !mayOperate} />
              {mayOperate && <Controls batch={batch} />}
              {batch.run && <Standing batch={batch} />}
              <Results batch={batch} {...view} onChange={setView} />
            </Stack>
          </ScrollArea>
        </>
      )}
    </QueryView>
  );
}

function Controls({ batch }: { batch: ShownBatch }): ReactNode {
  const { id, counts, isRunning, stopped } = batch;
  const [parallel, setParallel] = useState(batch.run?.parallel);
  const [maxUsd, setMaxUsd] = useState(batch.run?.maxUsd);
  const run = useMutation('batches.run');
  const stop = useMutation('batches.stop');
  const isParallelBad = parallel !== undefined && !(Number.isInteger(parallel) && parallel > 0);
  const isCapBad = maxUsd !== undefined && !(maxUsd > 0);
  const isUnfit = isParallelBad || isCapBad || missingInputs(batch).length > 0;
  const left = counts.pending + counts.running;
  const start = (how: { trial?: boolean; retryFailed?: boolean }): void =>
    run.mutate({ batch: id, parallel, maxUsd, ...how });
  return (
    <div className={styles.controls}>
      <Field label="Rows at once" error={isParallelBad && 'Give 1 or more.'}>
        <NumberInput placeholder="Automatic" disabled={isRunning} value={parallel} onChange={setParallel} />
      </Field>
      <Field label="Cost cap, in USD" error={isCapBad && 'Give more than 0.'}>
        <NumberInput placeholder="None" disabled={isRunning} value={maxUsd} onChange={setMaxUsd} />
      </Field>
      <Spacer />
      {isRunning ? (
        <Button key="stop" icon={Square} busy={stopped !== undefined} onClick={() => stop.mutate({ batch: id })}>
          {stopped ? 'Finishing the rows under way' : 'Stop'}
        </Button>
      ) : (
        <Row>
          {counts.failed > 0 && (
            <Button icon={RotateCw} disabled={isUnfit} onClick={() => start({ retryFailed: true })}>
              Retry {counts.failed.toLocaleString('en')} failed
            </Button>
          )}
          {left > 1 && (
            <Button icon={FlaskConical} disabled={isUnfit} onClick={() => start({ trial: true })}>
              Try one row
            </Button>
          )}
          {left > 0 && (
            <Button variant="primary" icon={Play} disabled={isUnfit} onClick={() => start({})}>
              Run {formatCount(left, 'row')}
            </Button>
          )}
        </Row>
      )}
    </div>
  );
}

function Standing({ batch }: { batch: ShownBatch }): ReactNode {
  const { counts, rows, leftMs, isRunning, stopped, costUsd, unpriced } = batch;
  const wasInterrupted = !isRunning && counts.running > 0;
  return (
    <Stack gap={2}>
      <div
        className={styles.bar}
        role="progressbar"
        aria-label="Rows that have run"
        aria-valuemax={rows}
        aria-valuenow={rows - counts.pending - counts.running}
      >
        {(['completed', 'waiting', 'failed'] as const).map((status) => (
          <div key={status} data-tone={STATUSES[status].tone} style={{ width: `${(100 * counts[status]) / rows}%` }} />
        ))}
      </div>
      <Row gap={4}>
        <strong>{tallyOf(batch)}</strong>
        <Spacer />
        {leftMs !== undefined && <Muted>About {formatDuration(Math.ceil(leftMs / 1000) * 1000 || 1000)} left</Muted>}
        <Muted>{costUsd === 0 && unpriced > 0 ? 'Cost not known' : `Cost ${costOf(batch)}`}</Muted>
      </Row>
      {!isRunning && counts.pending + counts.running > 0 && (stopped || wasInterrupted) && (
        <Banner tone="warning">{stopped ?? 'It was interrupted.'} No row that has run is run again.</Banner>
      )}
      {counts.waiting > 0 && (
        <Banner
          action={
            <Button size="sm" onClick={() => navigate('inbox')}>
              Open the inbox
            </Button>
          }
        >
          {formatCount(counts.waiting, 'row waits', 'rows wait')} for a decision or an event.
        </Banner>
      )}
    </Stack>
  );
}

async function saveResults({ id, source }: ShownBatch): Promise<void> {
  const name = source.replace(/^.*[\\/]/, '').replace(/\.\w*$/, '');
  download(`${name} results.csv`, await fetchOffer(await call('batches.export', { batch: id })));
}

async function remove({ id, source }: ShownBatch): Promise<void> {
  const isAgreed = await confirm({
    title: `Delete the batch of “${source}”?`,
    description: 'Its sessions stay. Its table of results goes, and the same file would then run every row again.',
    confirmLabel: 'Delete batch',
    danger: true,
  });
  if (!isAgreed) return;
  navigate('sessions', { params: { batch: '' } });
  await call('batches.delete', { batch: id });
}
