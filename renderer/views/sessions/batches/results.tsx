import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RowStatus } from '#core/adapters/batches/store.ts';
import { StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { formatCost } from '#renderer/shared/controls/format.ts';
import { Muted, Row, Spacer, Stack, Table } from '#renderer/shared/controls/layout.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';
import { cellText, type ShownBatch, STATUSES } from './words.ts';
import styles from './batches.module.css';

export const PAGE_ROWS = 50;
/** Enough to know a row by. The saved file has them all. */
const SHOWN_COLUMNS = 2;
const FILTERS = ['completed', 'waiting', 'failed'] as const;

interface ResultsProps {
  batch: ShownBatch;
  status?: RowStatus;
  offset: number;
  onChange: (view: { status?: RowStatus; offset: number }) => void;
}

export function Results({ batch, status, offset, onChange }: ResultsProps): ReactNode {
  const { page, returns, isRunning } = batch;
  const columns = batch.columns.filter(({ input }) => input).slice(0, SHOWN_COLUMNS);
  const total = status ? batch.counts[status] : batch.rows;
  const turn = (pages: number): void => onChange({ status, offset: offset + pages * PAGE_ROWS });
  return (
    <Stack gap={2}>
      <Row>
        <SegmentedControl<RowStatus | 'all'>
          label="Rows to show"
          value={status ?? 'all'}
          onChange={(chosen) => onChange({ status: chosen === 'all' ? undefined : chosen, offset: 0 })}
          options={[
            { value: 'all', label: 'All' },
            ...FILTERS.map((value) => ({ value, label: STATUSES[value].label })),
          ]}
        />
        <Spacer />
        <Muted>{page.length > 0 ? `${offset + 1}–${offset + page.length} of ${total}` : 'No such rows'}</Muted>
        <IconButton
          data-repeats
          icon={ChevronLeft}
          label="Earlier rows"
          disabled={offset === 0}
          onClick={() => turn(-1)}
        />
        <IconButton
          data-repeats
          icon={ChevronRight}
          label="Later rows"
          disabled={offset + PAGE_ROWS >= total}
          onClick={() => turn(1)}
        />
      </Row>
      <Table aria-label="Results" className={styles.cells}>
        <thead>
          <tr>
            <th>Row</th>
            {columns.map(({ name }) => (
              <th key={name}>{name}</th>
            ))}
            <th>Status</th>
            {returns.map(({ name }) => (
              <th key={name}>{name}</th>
            ))}
            <th>Reply</th>
            <th data-numeric>Cost</th>
          </tr>
        </thead>
        <tbody>
          {page.map(({ key, number, cells, status, session, seq, result, costUsd }) => {
            const isStranded = status === 'running' && !isRunning;
            const hasSession = session && status !== 'deleted' && (seq > 0 || status === 'running');
            return (
              <tr key={key}>
                <th scope="row">
                  {hasSession ? (
                    <a href={hrefOf(['sessions', session])} aria-label={`Session of row ${number}`}>
                      {number}
                    </a>
                  ) : (
                    number
                  )}
                </th>
                {columns.map(({ name }) => (
                  <Cell key={name} text={cellText(cells[name])} />
                ))}
                <td>
                  <StatusBadge plain tone={STATUSES[status].tone} busy={status === 'running' && isRunning}>
                    {isStranded ? 'Interrupted' : STATUSES[status].label}
                  </StatusBadge>
                </td>
                {returns.map(({ name }) => (
                  <Cell key={name} text={cellText(result.returns?.[name])} />
                ))}
                <Cell text={result.detail ?? result.reply ?? ''} />
                <td data-numeric>{seq > 0 && formatCost(costUsd)}</td>
              </tr>
            );
          })}
        </tbody>
      </Table>
    </Stack>
  );
}

function Cell({ text }: { text: string }): ReactNode {
  const shown = text.slice(0, 1000);
  return (
    <td title={shown}>
      <span>{shown}</span>
    </td>
  );
}
