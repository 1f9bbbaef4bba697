import { ChartColumn } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import {
  type Behind,
  COLUMNS,
  dayOf,
  describeCost,
  OUTCOMES,
  type Period,
  type Statistics,
} from '#core/domain/session/statistics.ts';
import type { Figure } from '#core/domain/session/tally.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Spacer, Table, Toolbar } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { BehindDialog, type Opened } from './behind-dialog.tsx';
import { Charts, OUTCOME_TONES, shortDate } from './charts.tsx';
import { useLayer } from './layer.ts';
import styles from './insight.module.css';

const PERIODS = [
  { value: '1', label: 'Today' },
  { value: '7', label: 'Last 7 days' },
  { value: '30', label: 'Last 30 days' },
  { value: '90', label: 'Last 90 days' },
  { value: 'all', label: 'All time' },
];
const ON_CANVAS = COLUMNS.map(({ name, figure }) => ({ value: figure, label: `${name} on the canvas` }));

export function InsightTab({ slug }: { slug: string }): ReactNode {
  const [days, setDays] = useState('30');
  const [version, setVersion] = useState('');
  const [figure, setFigure] = useState<Figure>('visits');
  const [opened, open] = useState<Opened>();
  const [now] = useState(Date.now);
  const everyVersion: Period = {
    workflow: slug,
    since: days === 'all' ? undefined : dayOf(now, 1 - Number(days)).since,
  };
  const period = version ? { ...everyVersion, version } : everyVersion;
  const options = { topics: ['sessions' as const], keepPrevious: true };
  const versions = useQuery('stats.get', everyVersion, options).data?.versions ?? [];
  const statistics = useQuery('stats.get', period, options);
  useCanvasLayer(slug, statistics.data, figure, open);

  const choosePeriod = (chosen: string): void => {
    setDays(chosen);
    setVersion('');
  };
  const versionOptions = versions.flatMap(({ version: value, firstAt, sessions }) =>
    value
      ? { value, label: `${value.slice(0, 7)}, from ${shortDate(firstAt)} (${sessions.toLocaleString('en')})` }
      : [],
  );
  return (
    <section className={styles.tab} aria-label="Insight">
      <Toolbar className={styles.choices}>
        <Select aria-label="Period" options={PERIODS} value={days} onChange={choosePeriod} />
        <Select
          aria-label="Version"
          options={[{ value: '', label: 'All versions' }, ...versionOptions]}
          value={version}
          onChange={setVersion}
        />
        <Spacer />
        <Select aria-label="Figure on the canvas" options={ON_CANVAS} value={figure} onChange={setFigure} />
      </Toolbar>
      <QueryView query={statistics}>
        {(data) =>
          data.total.sessions === 0 ? (
            <EmptyState icon={ChartColumn} title="No sessions in this period">
              A session counts once it has ended, or stopped to wait. Those of tests do not.
            </EmptyState>
          ) : (
            <div className={styles.body}>
              <div className={styles.overTime}>
                <Totals total={data.total} open={open} />
                <Charts days={data.days} since={period.since} now={now} open={open} />
              </div>
              <div className={styles.states}>
                <States {...data} open={open} />
              </div>
            </div>
          )
        }
      </QueryView>
      {opened && <BehindDialog period={period} opened={opened} onClose={() => open(undefined)} />}
    </section>
  );
}

type Opens = { open: (opened: Opened) => void };

function ofState(state: string, { name, figure }: (typeof COLUMNS)[number]): Opened {
  return { title: `${figure === 'verdicts' ? 'Decided' : name} at ${state}`, state, figure };
}

function useCanvasLayer(
  workflow: string,
  statistics: Statistics | undefined,
  figure: Figure,
  open: Opens['open'],
): void {
  useEffect(() => {
    if (!statistics) return undefined;
    const column = COLUMNS.find((each) => each.figure === figure)!;
    const figures = statistics.states.flatMap((each) =>
      each[figure] > 0 ? [[each.state, `${column.name} ${column.show(each)}`] as const] : [],
    );
    useLayer.setState(
      {
        workflow,
        visits: {},
        isTally: true,
        edgesTaken: Object.fromEntries(statistics.edges.map(({ from, to, count }) => [`${from}>${to}`, count])),
        figures: new Map(figures),
        open: (state) => open(ofState(state, column)),
      },
      true,
    );
    return () => useLayer.setState(undefined, true);
  }, [workflow, statistics, figure, open]);
}

function Totals({ total, open }: Pick<Statistics, 'total'> & Opens): ReactNode {
  const link = (text: string, title: string, behind: Behind): ReactNode => (
    <button
      key={title}
      type="button"
      className={styles.figure}
      data-tone={behind.outcome && OUTCOME_TONES[behind.outcome]}
      onClick={() => open({ title, ...behind })}
    >
      {text}
    </button>
  );
  return (
    <p className={styles.totals}>
      {link(formatCount(total.sessions, 'session'), 'All sessions', {})}
      {total.costUsd > 0 && link(describeCost(total), 'Cost', { figure: 'costUsd' })}
      {OUTCOMES.filter((outcome) => total[outcome] > 0).map((outcome) =>
        link(`${total[outcome].toLocaleString('en')} ${outcome}`, `Sessions: ${outcome}`, { outcome }),
      )}
    </p>
  );
}

function States({ states, edges, open }: Statistics & Opens): ReactNode {
  const exits = Map.groupBy(edges, ({ from }) => from);
  return (
    <Table aria-label="States">
      <thead>
        <tr>
          <th>State</th>
          {COLUMNS.map(({ name, meaning }) => (
            <th key={name} title={meaning} data-numeric>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {states.map((each) => (
          <tr key={each.state}>
            <th scope="row">
              {each.state}
              {exits.get(each.state)?.map(({ from, to, count }) => (
                <button
                  key={to}
                  type="button"
                  className={`${styles.figure} ${styles.exit}`}
                  onClick={() => open({ title: `From ${from} to ${to}`, state: from, to })}
                >
                  → {to} {count.toLocaleString('en')}×
                </button>
              ))}
            </th>
            {COLUMNS.map((column) => (
              <td key={column.name} data-numeric>
                {each[column.figure] > 0 ? (
                  <button
                    type="button"
                    className={styles.figure}
                    title={`${column.name}: show the sessions`}
                    onClick={() => open(ofState(each.state, column))}
                  >
                    {column.show(each)}
                  </button>
                ) : (
                  column.show(each)
                )}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
