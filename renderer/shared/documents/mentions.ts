import { create } from 'zustand';
import type { Mention } from '#core/domain/editing/rename.ts';

/** What the last rename could not change for the user, until they dismiss it. `slug` is the workflow that shows it. */
export const useMentions = create<{ name: string; mentions: readonly Mention[]; slug: string } | undefined>(
  () => undefined,
);

export function showMentions(name: string, mentions: readonly Mention[], slug: string): void {
  useMentions.setState(mentions.length > 0 ? { name, mentions, slug } : undefined, true);
}
