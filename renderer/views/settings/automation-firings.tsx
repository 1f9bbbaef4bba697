import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FiringView } from '#core/features/automation/status.ts';
import { Badge, StatusBadge, type Tone } from '#renderer/shared/controls/badge.tsx';
import { formatDateTime } from '#renderer/shared/controls/format.ts';
import { Muted, Row, Table } from '#renderer/shared/controls/layout.tsx';
import { lookOfStatus } from '#renderer/shared/debugger/status.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';

function lookOf({ state, outcome }: FiringView): { label: string; tone: Tone; icon?: LucideIcon } {
  if (state === 'waiting') return { label: 'Queued', tone: 'neutral' };
  if (state === 'failed') return { label: 'Did not start', tone: 'danger' };
  return outcome ? lookOfStatus(outcome) : { label: 'Session deleted', tone: 'neutral' };
}

export function FiringOutcome({ firing }: { firing: FiringView }): ReactNode {
  const { late, detail, session, outcome } = firing;
  const reason = firing.error ?? outcome?.rejected ?? (outcome?.exit?.success === false && outcome.exit.reason);
  const { label, ...look } = lookOf(firing);
  return (
    <>
      <StatusBadge {...look}>{label}</StatusBadge>
      {late && <Badge tone="warning">Late</Badge>}
      {detail && <Muted>{detail}</Muted>}
      {outcome && <a href={hrefOf(['sessions', session])}>Open session</a>}
      {reason && <Muted>{reason}</Muted>}
    </>
  );
}

export function FiringTable({ firings }: { firings: FiringView[] }): ReactNode {
  return (
    <Table>
      <thead>
        <tr>
          <th>Due</th>
          <th>Outcome</th>
        </tr>
      </thead>
      <tbody>
        {firings.map((firing) => (
          <tr key={firing.id}>
            <td>{formatDateTime(firing.dueAt)}</td>
            <td>
              <Row wrap>
                <FiringOutcome firing={firing} />
              </Row>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
