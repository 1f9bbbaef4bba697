import { type ReactNode, useState } from 'react';
import type { Behind, Period } from '#core/domain/session/statistics.ts';
import type { Figure } from '#core/domain/session/tally.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { formatCost, formatCount, formatDateTime, formatDuration } from '#renderer/shared/controls/format.ts';
import { Table } from '#renderer/shared/controls/layout.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import { SessionStatus } from '#renderer/shared/debugger/status.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';

const PAGE = 100;

/** A figure that was clicked. */
export type Opened = Behind & Pick<Period, 'since' | 'until'> & { title: string };

const FORMATS: Partial<Record<Figure, (amount: number) => string>> = {
  activeMs: formatDuration,
  waitMs: formatDuration,
  costUsd: formatCost,
};

interface BehindDialogProps {
  period: Period;
  opened: Opened;
  onClose: () => void;
}

export function BehindDialog({ period, opened: { title, ...behind }, onClose }: BehindDialogProps): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const found = useQuery(
    'stats.sessions',
    { ...period, ...behind, limit },
    { topics: ['sessions'], keepPrevious: true },
  );
  const count = found.data?.count;
  const show = FORMATS[behind.figure ?? 'visits'] ?? ((amount: number) => (amount > 1 ? `${amount}×` : ''));
  return (
    <Dialog
      title={title}
      description={count !== undefined && formatCount(count, 'session')}
      size="lg"
      onClose={onClose}
      footer={
        <>
          {(count ?? 0) > limit && <Button onClick={() => setLimit(limit + PAGE)}>Show more</Button>}
          <Button onClick={onClose}>Done</Button>
        </>
      }
    >
      <QueryView query={found}>
        {({ sessions }) => (
          <Table aria-label="Sessions">
            <tbody>
              {sessions.map((summary) => (
                <tr key={summary.sessionId}>
                  <td>
                    <a href={hrefOf(['sessions', summary.sessionId])}>
                      {summary.title ?? summary.about ?? summary.sessionId}
                    </a>
                  </td>
                  <td>
                    <SessionStatus summary={summary} />
                  </td>
                  <td>{formatDateTime(summary.createdAt)}</td>
                  <td data-numeric>{show(summary.amount)}</td>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </QueryView>
    </Dialog>
  );
}
