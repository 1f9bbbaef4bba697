import { Scissors } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Spending } from '#core/adapters/journal/journal.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { formatBytes, formatCost, formatCount } from '#renderer/shared/controls/format.ts';
import { Facts, Muted, ScrollArea, Section, Stack, Table, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { costOf } from '#renderer/shared/debugger/status.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { useIsPublished, useMay } from '#renderer/shared/navigation/workspace.ts';
import { PruneDialog } from './prune-dialog.tsx';
import { Retention } from './retention.tsx';
import { useWorkflowTitles } from './workflow-titles.ts';
import styles from './sessions.module.css';

const SPANS = ['7', '30', '90'] as const;

type Sum = Omit<Spending, 'day' | 'workflow'>;

function sumOf(rows: readonly Spending[]): Sum {
  const total = (key: keyof Sum): number => rows.reduce((sum, row) => sum + (row[key] ?? 0), 0);
  const [costUsd, unpriced] = [total('costUsd'), total('unpriced')];
  return { sessions: total('sessions'), unpriced, costUsd: costUsd === 0 && unpriced > 0 ? undefined : costUsd };
}

/** The midnights of the last `count` days, in local time, oldest first. */
function lastDays(count: number): Date[] {
  const now = new Date();
  return Array.from(
    { length: count },
    (_, index) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - count + 1 + index),
  );
}

const shortDate = (day?: Date): string | undefined =>
  day?.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });

/** What the workspace's sessions have cost, and the room that they take. */
export function Overview(): ReactNode {
  const [span, setSpan] = useState<(typeof SPANS)[number]>('30');
  const [pruning, setPruning] = useState(false);
  const days = lastDays(Number(span));
  const spending = useQuery(
    'archive.spending',
    { since: Number(days[0]) },
    { topics: ['sessions'], keepPrevious: true },
  );
  // No session has this id, so the folders are measured again only after changes that name none, such as a deletion.
  const disk = useQuery('archive.diskUse', {}, { topics: ['sessions'], key: '~' });
  const isAdmin = useMay('administer');
  const isPublished = useIsPublished();
  useCommand({
    id: 'sessions.prune',
    title: 'Prune old sessions…',
    menu: 'File',
    enabled: isAdmin,
    run: () => setPruning(true),
  });
  return (
    <>
      <ViewHeader title="Cost and disk use" />
      <ScrollArea padded>
        <Stack gap={6} className={styles.overview}>
          <Section
            title="Model cost"
            description="Each model call counts on its day, test runs and deleted sessions included."
            action={
              <SegmentedControl
                label="Period"
                value={span}
                onChange={setSpan}
                options={SPANS.map((value) => ({ value, label: `${value} days` }))}
              />
            }
          >
            <QueryView query={spending}>
              {(rows) =>
                rows.length > 0 ? (
                  <Costs rows={rows} days={days} />
                ) : (
                  <Muted>No session was active in these days.</Muted>
                )
              }
            </QueryView>
          </Section>
          <Section
            title="Disk use"
            description={`Everything is in ${isPublished ? 'the database' : "the workspace's sessions folder"}.`}
            action={
              isAdmin && (
                <Button icon={Scissors} onClick={() => setPruning(true)}>
                  Prune…
                </Button>
              )
            }
          >
            <QueryView query={disk}>
              {({ sessions, journalBytes, reusableBytes, filesBytes }) => (
                <Facts
                  facts={{
                    Sessions: sessions.toLocaleString('en'),
                    Journal: `${formatBytes(journalBytes)}${reusableBytes > 0 ? `, and ${formatBytes(reusableBytes)} free for new sessions` : ''}`,
                    'Session files': !isPublished && formatBytes(filesBytes),
                  }}
                />
              )}
            </QueryView>
            {isAdmin && <Retention />}
          </Section>
        </Stack>
      </ScrollArea>
      {pruning && <PruneDialog onClose={() => setPruning(false)} />}
    </>
  );
}

function Costs({ rows, days }: { rows: Spending[]; days: Date[] }): ReactNode {
  const titles = useWorkflowTitles();
  const total = sumOf(rows);
  const byDay = Map.groupBy(rows, ({ day }) => new Date(`${day}T00:00`).getTime());
  const bars = days.map((day) => ({ day, ...sumOf(byDay.get(day.getTime()) ?? []) }));
  // With no cost to draw, the chart still shows when there was work.
  const measure = total.costUsd ? 'costUsd' : 'sessions';
  const most = Math.max(...bars.map((bar) => bar[measure] ?? 0));
  const workflows = [...Map.groupBy(rows, ({ workflow }) => workflow)].map(([workflow, own]) => ({
    workflow,
    ...sumOf(own),
  }));
  return (
    <>
      <p>
        <strong className={styles.total}>{total.costUsd === undefined ? 'Cost not known' : costOf(total)}</strong>{' '}
        <Muted>
          for {formatCount(total.sessions, 'session')}
          {total.unpriced > 0 &&
            `. No price is known for ${formatCount(total.unpriced, 'model call')}; set prices in Settings`}
        </Muted>
      </p>
      <figure className={styles.chart}>
        <figcaption>
          {measure === 'costUsd'
            ? `Cost by day, up to ${formatCost(most)}`
            : `Sessions by day, up to ${most.toLocaleString('en')}`}
        </figcaption>
        <div className={styles.bars}>
          {bars.map((bar) => {
            const label = `${shortDate(bar.day)}: ${formatCount(bar.sessions, 'session')}, ${costOf(bar)}`;
            return (
              <div key={bar.day.getTime()} title={label}>
                {(bar[measure] ?? 0) > 0 && (
                  <div role="img" aria-label={label} style={{ height: `${((bar[measure] ?? 0) / most) * 100}%` }} />
                )}
              </div>
            );
          })}
        </div>
        <div className={styles.axis}>
          <span>{shortDate(days[0])}</span>
          <span>Today</span>
        </div>
      </figure>
      <Table aria-label="Cost by workflow">
        <thead>
          <tr>
            <th>Workflow</th>
            <th data-numeric>Sessions</th>
            <th data-numeric>Cost</th>
          </tr>
        </thead>
        <tbody>
          {workflows
            .toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))
            .map((row) => (
              <tr key={row.workflow}>
                <td>{titles.get(row.workflow) ?? (row.workflow || 'Reviews of Artifacts')}</td>
                <td data-numeric>{row.sessions.toLocaleString('en')}</td>
                <td data-numeric>{costOf(row)}</td>
              </tr>
            ))}
        </tbody>
      </Table>
    </>
  );
}
