import type { RowStatus } from '#core/adapters/batches/store.ts';
import type { OutputOf } from '#core/api/contract.ts';
import type { Json } from '#core/domain/basics/json.ts';
import type { Progress } from '#core/features/batches/results.ts';
import type { Tone } from '#renderer/shared/controls/badge.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';

export type ShownBatch = OutputOf<'batches.get'>;

export const STATUSES: Record<RowStatus, { label: string; tone: Tone }> = {
  completed: { label: 'Completed', tone: 'success' },
  waiting: { label: 'Waiting', tone: 'warning' },
  failed: { label: 'Failed', tone: 'danger' },
  running: { label: 'Running', tone: 'accent' },
  pending: { label: 'Not run', tone: 'neutral' },
  deleted: { label: 'Deleted', tone: 'neutral' },
};

export function tallyOf({ rows, counts }: Progress): string {
  const others = (['waiting', 'failed'] as const).flatMap((status) =>
    counts[status] > 0 ? `${counts[status].toLocaleString('en')} ${status}` : [],
  );
  return [`${counts.completed.toLocaleString('en')} of ${formatCount(rows, 'row')} completed`, ...others].join(', ');
}

export function cellText(value: Json | undefined): string {
  return value == null ? '' : typeof value === 'string' ? value : JSON.stringify(value);
}
