import { CalendarClock, FolderInput, type LucideIcon, Webhook } from 'lucide-react';
import type { BindingKind } from '#core/features/automation/bindings.ts';

export const KINDS: Record<BindingKind, { noun: string; label: string; icon: LucideIcon }> = {
  schedule: { noun: 'schedule', label: 'Schedule', icon: CalendarClock },
  watch: { noun: 'watched folder', label: 'Watched folder', icon: FolderInput },
  webhook: { noun: 'webhook', label: 'Webhook', icon: Webhook },
};

/** Those whose signatures a webhook can check. */
export const SENDERS = { github: 'GitHub', slack: 'Slack', stripe: 'Stripe', standard: 'A Standard Webhooks sender' };
