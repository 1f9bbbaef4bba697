import type { Stall } from '#core/api/areas/sessions.ts';
import { useQuery } from '../api/hooks.ts';

/** The sessions that show as running though nothing runs them. */
export function useStalled(enabled: boolean): Stall[] {
  const { data } = useQuery('sessions.stalled', {}, { topics: ['sessions'], enabled });
  return (enabled && data) || [];
}
