import {
  Ban,
  Bot,
  CassetteTape,
  CircleCheck,
  CirclePause,
  CircleSlash,
  CircleX,
  Clock,
  Hand,
  Import,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
  Unplug,
  UserRound,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Stall } from '#core/api/areas/sessions.ts';
import type { ReplySource } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { UsageTotal } from '#core/domain/session/usage.ts';
import { StatusBadge, type Tone } from '../controls/badge.tsx';
import { formatCost, formatTokens } from '../controls/format.ts';

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

type Standing = Pick<Summary, 'status' | 'awaiting' | 'exit' | 'stoppedShort'>;

/** A session's status in plain words. A `stall` means that it shows as running though nothing runs it. */
export function lookOfStatus({ status, awaiting, exit, stoppedShort }: Standing, stall?: Stall): Look {
  const code = exit?.success === false ? exit.code : undefined;
  switch (status) {
    case 'running':
      if (stall?.needsWorker) return { label: 'Waiting for a worker', tone: 'warning', icon: Clock };
      return stall
        ? { label: 'Interrupted', tone: 'warning', icon: Unplug }
        : { label: 'Running', tone: 'accent', icon: LoaderCircle };
    case 'paused':
      return awaiting === 'person'
        ? { label: 'Your move', tone: 'warning', icon: Hand }
        : { label: 'Paused', tone: 'warning', icon: CirclePause };
    case 'awaiting_decision':
      return { label: 'Waiting for a decision', tone: 'warning', icon: UserRound };
    case 'awaiting_input':
      return {
        label: awaiting === 'sign-off' ? 'Waiting for sign-off' : 'Waiting for input',
        tone: 'warning',
        icon: Clock,
      };
    case 'completed':
      return stoppedShort
        ? { label: 'Stopped short', tone: 'warning', icon: TriangleAlert }
        : { label: 'Completed', tone: 'success', icon: CircleCheck };
    case 'rejected':
      return { label: 'Rejected', tone: 'danger', icon: Ban };
    case 'failed':
      if (code === 'turn-cancelled') return { label: 'Cancelled', tone: 'neutral', icon: CircleSlash };
      if (code === 'imported') return { label: 'Unfinished copy', tone: 'neutral', icon: Import };
      return { label: 'Failed', tone: 'danger', icon: CircleX };
  }
}

export function SessionStatus({ summary, stall }: { summary: Standing; stall?: Stall }): ReactNode {
  const { label, tone, icon } = lookOfStatus(summary, stall);
  return (
    <StatusBadge role="status" tone={tone} icon={icon} busy={icon === LoaderCircle}>
      {label}
    </StatusBadge>
  );
}

export const SOURCES: Record<ReplySource['kind'], { label: string; icon: LucideIcon }> = {
  provider: { label: 'Model', icon: Bot },
  recording: { label: 'Recording', icon: CassetteTape },
  person: { label: 'You', icon: Hand },
};

/** A sum that leaves out a call is a lower bound, and one with no figure at all is unknown. */
function bounded(figure: number | undefined, missing: number, format: (figure?: number) => string): string {
  return `${figure !== undefined && missing > 0 ? '≥ ' : ''}${format(figure)}`;
}

export function tokensOf({ inputTokens, outputTokens, uncounted }: UsageTotal): string {
  const tokens =
    inputTokens === undefined && outputTokens === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
  return bounded(tokens, uncounted, formatTokens);
}

export function costOf({ costUsd, unpriced }: Pick<UsageTotal, 'costUsd' | 'unpriced'>): string {
  return bounded(costUsd, unpriced, formatCost);
}

export function describeUsage(usage: UsageTotal): string {
  const tokens = usage.inputTokens === undefined ? 'tokens not known' : `${tokensOf(usage)} tokens`;
  return `${tokens}, ${usage.costUsd === undefined ? 'cost not known' : costOf(usage)}`;
}
