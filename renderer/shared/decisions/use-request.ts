import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { useQuery } from '../api/hooks.ts';
import { showing } from './on-screen.ts';
import type { ItemKey } from './words.ts';

/** A request, kept current. `session` spares it the changes of other sessions. It is `null` once it ended undecided. */
export function useRequest(
  { id, workspace }: ItemKey,
  session?: string,
): UseQueryResult<RequestDetail | null | undefined> {
  useEffect(() => showing(id), [id]);
  return useQuery('inbox.request', { request: id }, { workspace, topics: ['inbox', 'sessions'], key: session });
}
