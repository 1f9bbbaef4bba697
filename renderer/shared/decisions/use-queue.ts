import type { UseQueryResult } from '@tanstack/react-query';
import type { OutputOf } from '#core/api/contract.ts';
import { useQuery } from '../api/hooks.ts';

export const LIVE = { topics: ['inbox', 'workspaces'], everyWorkspace: true } as const;

export function useQueue(): UseQueryResult<OutputOf<'inbox.list'>> {
  return useQuery('inbox.list', {}, LIVE);
}
