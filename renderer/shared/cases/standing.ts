import { CircleMinus, type LucideIcon } from 'lucide-react';
import type { CaseListing, Progress } from '#core/features/cases/board.ts';
import { type Tone, TONE_ICONS } from '../controls/badge.tsx';

/** A case, with what is known of it now. */
export interface CaseItem extends CaseListing {
  result?: Progress['results'][number];
  standing: keyof typeof STANDINGS;
}

export const STANDINGS: Record<
  'passed' | 'failed' | 'invalid' | 'skipped' | 'running' | 'queued' | 'unrun' | 'outdated',
  { word: string; tone: Tone; icon?: LucideIcon }
> = {
  passed: { word: 'Passed', tone: 'success' },
  failed: { word: 'Failed', tone: 'danger' },
  invalid: { word: 'Invalid', tone: 'danger', icon: TONE_ICONS.warning },
  skipped: { word: 'Skipped', tone: 'neutral', icon: CircleMinus },
  running: { word: 'Running', tone: 'accent' },
  queued: { word: 'Queued', tone: 'neutral' },
  outdated: { word: 'Outdated', tone: 'neutral' },
  unrun: { word: 'Not run', tone: 'neutral' },
};

export function itemsOf(cases: readonly CaseListing[], progress?: Progress): CaseItem[] {
  const results = new Map(progress?.results.map((result) => [result.id, result]));
  const [pending, active] = [new Set(progress?.running?.pending), new Set(progress?.running?.active)];
  return cases.map((listing) => {
    if (pending.has(listing.id)) return { ...listing, standing: active.has(listing.id) ? 'running' : 'queued' };
    if (listing.skip !== undefined) return { ...listing, standing: 'skipped' };
    if (listing.problems.length > 0) return { ...listing, standing: 'invalid' };
    const result = results.get(listing.id);
    if (result?.isOutdated) return { ...listing, result, standing: 'outdated' };
    return { ...listing, result, standing: result?.verdict.status ?? 'unrun' };
  });
}

/** The rows of a dataset share a title, so each has its id as well. */
export function titleOf({ id, title, dataset }: CaseListing): string {
  if (title === undefined) return id;
  return dataset ? `${title} · ${id.slice(id.lastIndexOf('@') + 1)}` : title;
}
