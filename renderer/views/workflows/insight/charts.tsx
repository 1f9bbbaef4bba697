import type { ReactNode } from 'react';
import {
  dayOf,
  describeCost,
  noOutcomes,
  type OutcomeKind,
  OUTCOMES,
  type Statistics,
} from '#core/domain/session/statistics.ts';
import type { Tone } from '#renderer/shared/controls/badge.tsx';
import { formatCost } from '#renderer/shared/controls/format.ts';
import type { Opened } from './behind-dialog.tsx';
import styles from './insight.module.css';

const MAX_BARS = 30;
const DAY_MS = 86_400_000;

export const OUTCOME_TONES: Record<OutcomeKind, Tone> = {
  completed: 'success',
  rejected: 'warning',
  failed: 'danger',
  waiting: 'neutral',
};

type Bar = Statistics['days'][number];

export function shortDate(time: number): string {
  return new Date(time).toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
}

/** A bar for each day from `since` to `last`, idle ones too, or for as many days as keeps them few. */
function barsOf(days: Bar[], since: number, last: number): { bars: Bar[]; span: number } {
  const count = Math.round((dayOf(last).since - since) / DAY_MS) + 1;
  const span = Math.ceil(count / MAX_BARS);
  const bars = Array.from({ length: Math.ceil(count / span) }, (_, index) => {
    const bar = {
      since: dayOf(since, index * span).since,
      until: dayOf(since, (index + 1) * span).since,
      ...noOutcomes(),
    };
    for (const day of days.filter((each) => each.since >= bar.since && each.since < bar.until))
      for (const key of ['sessions', 'costUsd', 'unpriced', ...OUTCOMES] as const) bar[key] += day[key];
    return bar;
  });
  return { bars, span };
}

interface ChartsProps {
  /** At least one. */
  days: Bar[];
  since?: number;
  now: number;
  open: (opened: Opened) => void;
}

export function Charts({ days, since = days[0]!.since, now, open }: ChartsProps): ReactNode {
  const last = Math.max(now, days.at(-1)!.since);
  const { bars, span } = barsOf(days, since, last);
  const each = span === 1 ? 'a day' : `in ${span} days`;
  const when = (bar: Bar): string =>
    span === 1 ? shortDate(bar.since) : `${shortDate(bar.since)} to ${shortDate(bar.until - 1)}`;

  function chart(measure: 'sessions' | 'costUsd', name: string, describe: (bar: Bar) => string): ReactNode {
    const most = Math.max(...bars.map((bar) => bar[measure]));
    if (most === 0) return null;
    const isCost = measure === 'costUsd';
    return (
      <figure className={styles.chart} aria-label={name}>
        <figcaption>
          <span>{name}</span>
          <span>
            up to {isCost ? formatCost(most) : most.toLocaleString('en')} {each}
          </span>
        </figcaption>
        <div>
          {bars.map((bar) =>
            bar[measure] === 0 ? (
              <span key={bar.since} />
            ) : (
              <button
                key={bar.since}
                type="button"
                title={`${when(bar)}: ${describe(bar)}`}
                onClick={() =>
                  open({
                    title: `${name}, ${when(bar)}`,
                    since: bar.since,
                    until: bar.until,
                    figure: isCost ? measure : undefined,
                  })
                }
              >
                {(isCost ? [measure] : OUTCOMES).map((part) => (
                  <i
                    key={part}
                    data-tone={part === 'costUsd' ? 'accent' : OUTCOME_TONES[part]}
                    style={{ height: `${(100 * bar[part]) / most}%` }}
                  />
                ))}
              </button>
            ),
          )}
        </div>
      </figure>
    );
  }

  return (
    <>
      {chart('sessions', 'Outcomes', (bar) =>
        OUTCOMES.flatMap((kind) => (bar[kind] > 0 ? `${bar[kind]} ${kind}` : [])).join(', '),
      )}
      {chart('costUsd', 'Cost', describeCost)}
      <div className={styles.axis}>
        <span>{shortDate(since)}</span>
        <span>{shortDate(last)}</span>
      </div>
    </>
  );
}
