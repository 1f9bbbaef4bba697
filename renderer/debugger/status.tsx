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
import type { ReplySource } from '#core/session/events.ts';
import type { Summary } from '#core/session/outcome.ts';
import type { UsageTotal } from '#core/session/usage.ts';
import { Badge, StatusBadge, type Tone } from '../controls/badge.tsx';
import { formatCost, formatTokens } from '../controls/format.ts';
import styles from './debugger.module.css';
import type { Journal } from './feed.ts';
import { isStep } from './timeline/timeline.ts';

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

type Standing = Pick<Summary, 'status' | 'awaiting' | 'exit' | 'stoppedShort'>;

/** A session's status in plain words. `stalled` means that it shows as running though nothing runs it. */
export function lookOfStatus({ status, awaiting, exit, stoppedShort }: Standing, stalled = false): Look {
  const code = exit?.success === false ? exit.code : undefined;
  switch (status) {
    case 'running':
      return stalled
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

export function SessionStatus({ summary, stalled }: { summary: Standing; stalled?: boolean }): ReactNode {
  const { label, tone, icon } = lookOfStatus(summary, stalled);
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

function describeSource({ session: { replies }, steps }: Journal): { label: string; about: string } {
  switch (replies.kind) {
    case 'provider': {
      const last = steps.findLast((step) => isStep(step, 'model.replied') && step.usage && !step.parent)?.event;
      const model = replies.model ?? (last?.type === 'model.replied' ? last.model : undefined);
      return { label: model ? `Model: ${model}` : 'Model', about: 'A model writes the replies.' };
    }
    case 'person':
      return { label: 'You play the agent', about: 'You write the replies. No model is called.' };
    case 'recording':
      return {
        label: replies.scripted ? 'Scripted recording' : 'Recording',
        about: `The replies come from the recording “${replies.name}”. No model is called.`,
      };
  }
}

export function SourceBadge({ journal }: { journal: Journal }): ReactNode {
  const { label, about } = describeSource(journal);
  return (
    <Badge icon={SOURCES[journal.session.replies.kind].icon} title={`${label}. ${about}`} className={styles.source}>
      <span>{label}</span>
    </Badge>
  );
}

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
