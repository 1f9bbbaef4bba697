import type { ReactNode } from 'react';
import { formatDuration } from '../../controls/format.ts';
import { Muted, Table } from '../../controls/layout.tsx';
import type { Journal } from '../feed.ts';
import { costOf, tokensOf } from '../status.tsx';
import { type Totals, totalsOf } from '../timeline/progress.ts';
import type { TimelineStep } from '../timeline/timeline.ts';
import styles from '../debugger.module.css';

export function StateTotals({
  journal,
  onSelect,
}: {
  journal: Journal;
  onSelect: (step?: TimelineStep) => void;
}): ReactNode {
  const { steps, session } = journal;
  const { states, all } = totalsOf(steps);
  const usesModel = all.usage.calls > 0;
  const cells = ({ durationMs, usage }: Totals): ReactNode => (
    <>
      <td data-numeric>{formatDuration(durationMs)}</td>
      {usesModel && <td data-numeric>{usage.calls > 0 && tokensOf(usage)}</td>}
      {usesModel && <td data-numeric>{usage.calls > 0 && costOf(usage)}</td>}
    </>
  );
  return (
    <>
      <Table className={styles.numbers} aria-label="Totals by state">
        <thead>
          <tr>
            <th>State</th>
            {['Time', ...(usesModel ? ['Tokens', 'Cost'] : [])].map((heading) => (
              <th key={heading} data-numeric>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...states].map(([state, totals]) => (
            <tr key={state}>
              <td>
                <button
                  type="button"
                  className={styles.item}
                  onClick={() => onSelect(steps.find((step) => step.state === state))}
                >
                  {state} {totals.visits > 1 && <Muted title="Visits">×{totals.visits}</Muted>}
                </button>
              </td>
              {cells(totals)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td>Total</td>
            {cells(all)}
          </tr>
        </tfoot>
      </Table>
      <Muted>
        Time leaves out waiting for people. {!usesModel && 'No model was called, so there are no tokens or costs. '}
        {all.usage.unpriced > 0 && 'A dash is a figure that is not known, and ≥ is a sum that lacks one. '}
        {session.fork && 'These include the steps that the fork copied, which it did not pay for again.'}
      </Muted>
    </>
  );
}
