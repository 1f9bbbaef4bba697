import type { ReactNode } from 'react';
import type { FiringView } from '#core/automation/status.ts';
import type { Status } from '#core/session/session.ts';
import { Badge, StatusBadge, type Tone } from '../controls/badge.tsx';
import { formatDateTime } from '../controls/format.ts';
import { Muted, Row, Table } from '../controls/layout.tsx';
import { hrefOf } from '../shell/route.ts';

const STATUSES: Record<Status, [Tone, string]> = {
  running: ['accent', 'Running'],
  awaiting_decision: ['warning', 'Waiting for a decision'],
  awaiting_input: ['neutral', 'Waiting'],
  paused: ['warning', 'Paused'],
  completed: ['success', 'Completed'],
  rejected: ['danger', 'Rejected'],
  failed: ['danger', 'Failed'],
};

function standingOf({ state, outcome }: FiringView): [Tone, string] {
  if (state === 'waiting') return ['neutral', 'Queued'];
  if (state === 'failed') return ['danger', 'Did not start'];
  if (!outcome) return ['neutral', 'Session deleted'];
  return outcome.stoppedShort ? ['warning', 'Stopped short'] : STATUSES[outcome.status];
}

export function FiringOutcome({ firing }: { firing: FiringView }): ReactNode {
  const { late, detail, session, outcome, error } = firing;
  const [tone, words] = standingOf(firing);
  return (
    <>
      <StatusBadge tone={tone}>{words}</StatusBadge>
      {late && <Badge tone="warning">Late</Badge>}
      {detail && <Muted>{detail}</Muted>}
      {outcome && <a href={hrefOf(['sessions', session])}>Open session</a>}
      {error && <Muted>{error}</Muted>}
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
