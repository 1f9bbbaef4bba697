import {
  ArrowRight,
  Check,
  CircleHelp,
  type LucideIcon,
  LogIn,
  MessageSquareText,
  OctagonPause,
  Plug,
  Repeat,
  Scale,
  Signature,
  Undo2,
  X,
} from 'lucide-react';
import type { Choice } from '#core/domain/session/parks.ts';
import type { Heading, ItemKind } from '#core/features/inbox/queue.ts';
import type { Tone } from '../controls/badge.tsx';

/** A copied folder has the same request ids as its original, so an id alone names no item. */
export type ItemKey = Pick<Heading, 'id' | 'workspace'>;

export function keyOf({ workspace, id }: ItemKey): string {
  return `${workspace}/${id}`;
}

export const KINDS: Record<ItemKind, { label: string; icon: LucideIcon }> = {
  decision: { label: 'Decision', icon: Scale },
  input: { label: 'Waiting for input', icon: MessageSquareText },
  'unknown-outcome': { label: 'Outcome unknown', icon: CircleHelp },
  'repeat-effect': { label: 'Possible repeat', icon: Repeat },
  reapproval: { label: 'Decision needed again', icon: Scale },
  'sign-in': { label: 'Sign-in needed', icon: LogIn },
  'server-question': { label: 'Question from a server', icon: Plug },
  stopped: { label: 'Stopped', icon: OctagonPause },
  'sign-off': { label: 'Sign-off', icon: Signature },
};

export function looksOf({ type }: Choice): { icon: LucideIcon; tone: Tone } {
  if (type === 'approve') return { icon: Check, tone: 'success' };
  if (type === 'reject') return { icon: X, tone: 'danger' };
  return type === 'refine' ? { icon: Undo2, tone: 'warning' } : { icon: ArrowRight, tone: 'neutral' };
}

export function sourceOf({ source, sourceTitle }: Heading): string {
  return sourceTitle ?? source;
}

/** What tells an item from its neighbours comes first: many share one question. */
export function headlineOf(heading: Heading): string {
  return heading.subject ?? heading.title;
}
